"""Defines MKGViLT, a transformer over the tokens of an image and of its questions."""

import math
from dataclasses import dataclass
from enum import IntEnum

import torch
from torch import Tensor, nn
from torch.nn.functional import adaptive_avg_pool2d, dropout, gelu, layer_norm, pad

from medkg.embeddings.devices import fast_dtype
from medkg.vqa.model_file import NetworkSizes
from medkg.vqa.recipe import VqaRecipe
from medkg.vqa.text_encoder import MAX_TOKENS
from medkg.vqa.visual.data.batching import PackedQuestions
from medkg.vqa.visual.network.layers import EncoderLayer

_MAX_FINDING_TOKENS = 12
_GEOMETRY_FEATURES = 8


class AnswerSource(IntEnum):
    """The place that an answer comes from, which the network predicts for each question."""

    CLASSIFIER = 0  # one of the training answers
    TAIL = 1  # the tail of a fact about the question's subject in the image
    HEADS = 2  # the visible entities that have the fact whose tail the question states
    EXISTS = 3  # yes or no: whether any such entity is visible


@dataclass(frozen=True)
class Logits:
    """The network's output for Q questions in R rows, each of which has one image."""

    answer: Tensor  # [Q, answers]: which training answer is right
    source: Tensor  # [Q, 4]: which AnswerSource gives the answer
    subject: Tensor  # [Q, visual entities]: which entity the question refers to
    visible: Tensor  # [Q, visual entities]: whether each entity is in the image
    coverage: Tensor  # [R, patches, labels]: how much of each patch a finding covers
    presence: Tensor  # [R, labels]: whether each finding is in the image


def autocast(device: torch.device) -> torch.autocast:
    """Return the context to run the network in, which uses bfloat16 where that is fast."""
    return torch.autocast(device.type, torch.bfloat16, fast_dtype(device) == torch.bfloat16)


class Mkgvilt(nn.Module):
    """The answering network, which reads frozen image features and frozen token vectors."""

    label_to_entity: Tensor  # [labels, visual entities]: 1 where a finding's label is that entity

    def __init__(self, recipe: VqaRecipe, sizes: NetworkSizes) -> None:
        super().__init__()
        self.recipe, width = recipe, recipe.width
        self.patch_projection = nn.Linear(sizes.channels, width)
        self.global_projection = nn.Linear(sizes.channels, width)
        self.convolution = nn.Conv2d(width, width, 3, padding=1, groups=1 if recipe.joint else 4)
        self.dense = nn.Linear(width, width)
        self.text_projection = nn.Linear(sizes.text_width, width)
        self.image_positions = nn.Parameter(torch.randn(2 + recipe.grid**2, width) * 0.3)
        self.text_positions = nn.Parameter(torch.randn(2 * MAX_TOKENS, width) * 0.02)
        self.token_types = nn.Parameter(torch.randn(2, width) * 0.1)
        self.findings = FindingTokens(width, sizes.labels) if sizes.labels else None
        self.layers = nn.ModuleList(EncoderLayer(recipe.layer, width) for _ in range(recipe.depth))
        norm = {"batch": nn.BatchNorm1d, "layer": nn.LayerNorm, "none": nn.Identity}
        self.hidden = nn.Sequential(
            nn.Linear(width, 2 * width), norm[recipe.output_norm](2 * width), nn.GELU()
        )
        entities = sizes.visual_entities
        self.output_sizes = [sizes.answers, len(AnswerSource), entities, entities]
        self.output = nn.Linear(2 * width, sum(self.output_sizes))
        self.register_buffer("label_to_entity", torch.zeros(sizes.labels, entities))
        # These are a weight for each match feature and a bias, all divided by ten. With these
        # initial values, the tail that matches a question best counts as stated in it.
        self.match_weights = nn.Parameter(torch.tensor([1.0, 2.0, 0.5, 0.2]))

    def forward(self, features: Tensor, questions: PackedQuestions) -> Logits:
        """Score the questions, given the [R, 1 + patches, channels] features of their images."""
        features = layer_norm(features.to(questions.tokens.dtype), features.shape[-1:])
        features = self._channel_dropout(features)
        side = math.isqrt(features.shape[1] - 1)
        projected = self.patch_projection(features[:, 1:])
        planes = self.convolution(projected.unflatten(1, (side, side)).permute(0, 3, 1, 2))
        patches = gelu(planes.flatten(2).mT + projected)
        pooled = adaptive_avg_pool2d(patches.mT.unflatten(2, (side, side)), self.recipe.grid)
        global_token = self.global_projection(features[:, :1])
        separator = torch.zeros_like(global_token)  # the paper's marker between the modalities
        image = torch.cat([separator, global_token, self.dense(pooled.flatten(2).mT)], 1)
        image = image + self.image_positions
        coverage, presence = patches[..., :0], patches[:, 0, :0]
        if self.findings:
            finding_tokens, coverage, presence = self.findings(patches, global_token[:, 0])
            image = torch.cat([image, finding_tokens], 1)
        text = self.text_projection(self._channel_dropout(questions.tokens))
        text = text + self.text_positions[questions.position_ids]
        text = text + self.token_types[questions.type_ids]
        state = self.hidden(self._fuse(image, text, questions))
        logits = self.output(dropout(state, self.recipe.dropout, self.training)).float()
        answer, source, subject, visible = logits.split(self.output_sizes, 1)
        presence = presence.float()
        if self.findings:
            detected = (presence.sigmoid()[..., None] * self.label_to_entity).amax(1)
            detected = detected[questions.rows]
            subject, visible = subject + 4 * detected, visible + 6 * detected
        return Logits(answer, source, subject, visible - 3, coverage.float(), presence)

    def match_logits(self, match_features: Tensor) -> Tensor:
        """Return [Q, F] logits of whether each question states each fact's tail."""
        return 10 * pad(match_features, (0, 1), value=1.0) @ self.match_weights

    def _fuse(self, image: Tensor, text: Tensor, questions: PackedQuestions) -> Tensor:
        """Return [Q, width] states. A question attends to its image and to no other question."""
        rows, segments = questions.rows, questions.segments
        segment_ids = pad(questions.segment_ids, (image.shape[1], 0), value=-1)
        same_segment = segment_ids[:, :, None] == segment_ids[:, None]
        attention_mask = same_segment | (segment_ids[:, None] == -1)
        pooling_mask = segment_ids[rows] == segments[:, None]
        if self.recipe.joint:
            is_token = segment_ids != 0
            attention_mask, pooling_mask = is_token[:, None].expand_as(same_segment), is_token[rows]
        z = torch.cat([image, text], 1)
        for layer in self.layers:
            z = layer(z, attention_mask)
        weights = z.new_zeros(len(z), int(segments.max()) + 1, z.shape[1])
        weights[rows, segments] = (pooling_mask / pooling_mask.sum(1, keepdim=True)).to(z.dtype)
        return (weights @ z)[rows, segments]

    def _channel_dropout(self, tokens: Tensor) -> Tensor:
        """Drop the same channels from all tokens of a row, which is far faster on a CPU."""
        mask = dropout(torch.ones_like(tokens[:, :1]), self.recipe.dropout, self.training)
        return tokens * mask


class FindingTokens(nn.Module):
    """A detector that makes a token of each likely finding's label, appearance and geometry."""

    def __init__(self, width: int, labels: int) -> None:
        super().__init__()
        self.coverage, self.presence = nn.Linear(width, labels), nn.Linear(2 * width, labels)
        nn.init.constant_(self.coverage.bias, -5)
        self.label_embeddings = nn.Parameter(torch.randn(labels, width))
        self.appearance = nn.Linear(width, width)
        self.geometry = nn.Linear(_GEOMETRY_FEATURES, width)

    def forward(self, patches: Tensor, global_token: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return the tokens, and the logits of every label's coverage and presence."""
        coverage = self.coverage(patches).float()
        pooled = torch.cat([patches.mean(1), global_token], 1)
        presence = self.presence(pooled) + coverage.amax(1) + 1
        probabilities, labels = presence.sigmoid().topk(min(_MAX_FINDING_TOKENS, presence.shape[1]))
        maps = coverage.gather(2, labels[:, None].expand(-1, coverage.shape[1], -1)).mT
        axis = torch.linspace(-2, 2, math.isqrt(coverage.shape[1]), device=coverage.device)
        coordinates = torch.cartesian_prod(axis, axis)
        area = maps.sigmoid().sum(-1, keepdim=True) + 1e-4
        weights, peaks = maps.sigmoid() / area, (2 * maps).softmax(-1)
        centre = weights @ coordinates
        std = (weights @ coordinates.square() - centre.square()).clamp_min(1e-3).sqrt()
        geometry = torch.cat(
            [peaks @ coordinates, centre, std, area.sqrt() / 4, area.log1p() / 2], -1
        )
        tokens = self.label_embeddings[labels] + self.appearance(weights @ patches)
        tokens = tokens + 2 * self.geometry(geometry)
        return tokens * probabilities[..., None], coverage, presence
