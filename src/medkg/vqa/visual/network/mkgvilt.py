"""MKGViLT: a picture's tokens and its questions' pass the layers together."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import adaptive_avg_pool2d, dropout, gelu, layer_norm, pad

from medkg.vqa.recipe import VqaRecipe
from medkg.vqa.text_encoder import MAX_TOKENS
from medkg.vqa.visual.data.batching import Packed
from medkg.vqa.visual.network.layers import Layer

MODES = LISTED, TAIL, HEADS, EXISTS = range(4)
_SHOWN_FINDINGS = 12
_GEOMETRY = 8


@dataclass(frozen=True)
class Sizes:
    channels: int  # of the backbone
    word_width: int
    answers: int
    labels: int
    sights: int


@dataclass(frozen=True)
class Output:
    """Logits, for Q questions on I pictures."""

    listed: Tensor  # [Q, answers]
    mode: Tensor  # [Q, MODES]: where the answer comes from
    meant: Tensor  # [Q, sights]: which one the question points at
    seen: Tensor  # [Q, sights]: whether each is in the picture
    cover: Tensor  # [I, patches, labels]
    present: Tensor  # [I, labels]


class Network(nn.Module):
    links: Tensor

    def __init__(self, recipe: VqaRecipe, sizes: Sizes) -> None:
        super().__init__()
        self.recipe, width = recipe, recipe.width
        self.narrow, self.summary = (nn.Linear(sizes.channels, width) for _ in range(2))
        self.convolution = nn.Conv2d(width, width, 3, padding=1, groups=1 if recipe.joint else 4)
        self.dense, self.words = nn.Linear(width, width), nn.Linear(sizes.word_width, width)
        self.image_places = nn.Parameter(torch.randn(2 + recipe.grid**2, width) * 0.3)
        self.word_places = nn.Parameter(torch.randn(2 * MAX_TOKENS, width) * 0.02)
        self.word_types = nn.Parameter(torch.randn(2, width) * 0.1)
        self.findings = FindingTokens(width, sizes.labels) if sizes.labels else None
        self.layers = nn.ModuleList(Layer(recipe.layer, width) for _ in range(recipe.depth))
        norm = {"batch": nn.BatchNorm1d, "layer": nn.LayerNorm, "none": nn.Identity}
        self.hidden = nn.Sequential(
            nn.Linear(width, 2 * width), norm[recipe.output_norm](2 * width), nn.GELU()
        )
        self.parts = [sizes.answers, len(MODES), sizes.sights, sizes.sights]
        self.output = nn.Linear(2 * width, sum(self.parts))
        self.register_buffer("links", torch.zeros(sizes.labels, sizes.sights))
        # Of each clue and of a constant, in tens. A fact whose tail is worded best starts as given.
        self.clue_weights = nn.Parameter(torch.tensor([1.0, 2.0, 0.5, 0.2]))

    def forward(self, features: Tensor, text: Packed) -> Output:
        features = self._dropped(layer_norm(features.to(text.tokens.dtype), features.shape[-1:]))
        side = math.isqrt(features.shape[1] - 1)
        narrowed = self.narrow(features[:, 1:])
        planes = self.convolution(narrowed.unflatten(1, (side, side)).permute(0, 3, 1, 2))
        patches = gelu(planes.flatten(2).mT + narrowed)
        pooled = adaptive_avg_pool2d(patches.mT.unflatten(2, (side, side)), self.recipe.grid)
        summary = self.summary(features[:, :1])
        # The first token is the paper's marker between the modalities.
        image = torch.cat([torch.zeros_like(summary), summary, self.dense(pooled.flatten(2).mT)], 1)
        image = image + self.image_places
        cover, present = patches[..., :0], patches[:, 0, :0]
        if self.findings:
            tokens, cover, present = self.findings(patches, summary[:, 0])
            image = torch.cat([image, tokens], 1)
        words = self.words(self._dropped(text.tokens))
        words = words + self.word_places[text.places] + self.word_types[text.types]
        state = self.hidden(self._fuse(image, words, text))
        logits = self.output(dropout(state, self.recipe.dropout, self.training)).float()
        listed, mode, meant, seen = logits.split(self.parts, 1)
        present = present.float()
        if self.findings:
            linked = (present.sigmoid()[..., None] * self.links).amax(1)[text.rows]
            meant, seen = meant + 4 * linked, seen + 6 * linked
        return Output(listed, mode, meant, seen - 3, cover.float(), present)

    def given(self, clues: Tensor) -> Tensor:
        """Logits of whether the question gives each fact's tail."""
        return 10 * pad(clues, (0, 1), value=1.0) @ self.clue_weights

    def _fuse(self, image: Tensor, words: Tensor, text: Packed) -> Tensor:
        """[Q, width]. Questions that share a row see its picture, and never each other."""
        owners = pad(text.owners, (image.shape[1], 0), value=-1)
        own, pictured = owners[:, :, None] == owners[:, None], owners[:, None] == -1
        visible = own | pictured
        pooled = owners[text.rows] == text.slots[:, None]
        if self.recipe.joint:
            visible, pooled = (owners != 0)[:, None].expand_as(own), (owners != 0)[text.rows]
        z = torch.cat([image, words], 1)
        for layer in self.layers:
            z = layer(z, visible)
        weights = z.new_zeros(len(z), int(text.slots.max()) + 1, z.shape[1])
        weights[text.rows, text.slots] = (pooled / pooled.sum(1, keepdim=True)).to(z.dtype)
        return (weights @ z)[text.rows, text.slots]

    def _dropped(self, tokens: Tensor) -> Tensor:
        """A row drops the same channels of all its tokens, which is far quicker on a CPU."""
        kept = dropout(torch.ones_like(tokens[:, :1]), self.recipe.dropout, self.training)
        return tokens * kept


class FindingTokens(nn.Module):
    """A token for each of the likeliest findings: what it is, where, how large, and its look."""

    def __init__(self, width: int, labels: int) -> None:
        super().__init__()
        self.cover, self.present = nn.Linear(width, labels), nn.Linear(2 * width, labels)
        nn.init.constant_(self.cover.bias, -5)
        self.names = nn.Parameter(torch.randn(labels, width))
        self.look, self.geometry = nn.Linear(width, width), nn.Linear(_GEOMETRY, width)

    def forward(self, patches: Tensor, summary: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        cover = self.cover(patches).float()
        present = self.present(torch.cat([patches.mean(1), summary], 1)) + cover.amax(1) + 1
        chances, shown = present.sigmoid().topk(min(_SHOWN_FINDINGS, present.shape[1]))
        maps = cover.gather(2, shown[:, None].expand(-1, cover.shape[1], -1)).mT
        axis = torch.linspace(-2, 2, math.isqrt(cover.shape[1]), device=cover.device)
        places = torch.cartesian_prod(axis, axis)
        area = maps.sigmoid().sum(-1, keepdim=True) + 1e-4
        weights, peaks = maps.sigmoid() / area, (2 * maps).softmax(-1)
        centre = weights @ places
        spread = (weights @ places.square() - centre.square()).clamp_min(1e-3).sqrt()
        geometry = torch.cat(
            [peaks @ places, centre, spread, area.sqrt() / 4, area.log1p() / 2], -1
        )
        tokens = self.names[shown] + self.look(weights @ patches) + 2 * self.geometry(geometry)
        return tokens * chances[..., None], cover, present
