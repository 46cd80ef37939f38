"""Frozen encoders for SMILES, text and images."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from medkg.embeddings.pretrained import Pretrained
from medkg.embeddings.recipe import Recipe
from medkg.embeddings.smiles import atom_token_ids, drops_atoms
from medkg.errors import TrainingError
from medkg.images import read_image

Vector = NDArray[np.float16]

_BATCH_TOKENS = {"cpu": 2048, "cuda": 32_768}  # on a CPU, activations should stay in its cache
_STEREO_WEIGHT = 0.25  # enough to part two stereoisomers, and to leave them near each other


class Encoder(ABC):
    name: str
    chunk = 2048  # contents between commits to the cache

    @property
    @abstractmethod
    def revision(self) -> str:
        """Changes whenever the same content would get another vector."""

    @abstractmethod
    def encode(self, contents: Sequence[str]) -> list[Vector | None]:
        """None for content that cannot be encoded."""


class Morgan(Encoder):
    """Log counts of a molecule's fragments of radius 2, folded to 1,024.

    Fragments with a stereocentre or a cis or trans bond count once more, with their configuration.
    """

    name = "morgan"
    WITHOUT_STEREO = "radius 2, 1024 counts"  # the revision of runs up to format 3

    def __init__(self, stereo: bool = True) -> None:
        self._stereo = stereo

    @property
    def revision(self) -> str:
        return self.WITHOUT_STEREO + ", stereo" * self._stereo

    def encode(self, contents: Sequence[str]) -> list[Vector | None]:
        from rdkit import Chem, rdBase
        from rdkit.Chem.rdFingerprintGenerator import GetMorganGenerator

        plain = GetMorganGenerator(radius=2, fpSize=1024)
        chiral = GetMorganGenerator(radius=2, fpSize=1024, includeChirality=True)

        def fingerprint(smiles: str) -> Vector | None:
            # RDKit reads what follows a space as a title, and would take "C is a gas" for methane.
            if len(smiles.partition(" |")[0].split()) != 1:
                return None
            if (molecule := Chem.MolFromSmiles(smiles)) is None:
                return None
            vector = np.log1p(plain.GetCountFingerprintAsNumPy(molecule))
            if self._stereo and any(mark in smiles for mark in "@/\\"):
                configured = np.log1p(chiral.GetCountFingerprintAsNumPy(molecule))
                vector += _STEREO_WEIGHT * (configured - vector).clip(0)
            return np.asarray(vector, np.float16)

        with rdBase.BlockLogs():
            return list(map(fingerprint, contents))


class TextEncoder(Encoder):
    """The mean of a transformer's token vectors, or its first token's."""

    def __init__(
        self, name: str, tokens: int, pooling: str, device: torch.device, commit: str | None = None
    ) -> None:
        self.name, self.device, self._tokens, self._pooling = name, device, tokens, pooling
        self.pretrained = Pretrained(name, device, commit)

    @property
    def revision(self) -> str:
        return f"{self.pretrained.commit} {self._tokens} tokens, {self._pooling}"

    @cached_property
    def _model(self) -> Any:
        return self.pretrained.model("text_model")[0]

    def token_ids(self, contents: Sequence[str]) -> list[list[int]]:
        # Tokenizing what the limit will cut off costs more than the rest.
        clipped = [text[: 16 * self._tokens] for text in contents]
        encoded = self.pretrained.tokenizer(clipped, truncation=True, max_length=self._tokens)
        return list(encoded["input_ids"])

    def encode(self, contents: Sequence[str]) -> list[Vector | None]:
        vectors: list[Vector | None] = [None] * len(contents)
        for batch, states, mask in self._batches(contents):
            pooled = states[:, 0]
            if self._pooling == "mean":
                pooled = torch.nn.functional.normalize((states * mask.unsqueeze(2)).sum(1))
            for i, vector in zip(batch, pooled.half().cpu().numpy(), strict=True):
                vectors[i] = vector
        return vectors

    def token_vectors(self, contents: Sequence[str]) -> list[torch.Tensor]:
        """[tokens, width] for each text, with its opening and closing marks."""
        vectors: dict[int, torch.Tensor] = {}
        for batch, states, mask in self._batches(contents):
            kept = states[mask].cpu().split(mask.sum(1).tolist())
            vectors |= dict(zip(batch, kept, strict=True))
        return [vectors[i] for i in range(len(contents))]

    @torch.no_grad()
    def _batches(
        self, contents: Sequence[str]
    ) -> Iterator[tuple[list[int], torch.Tensor, torch.Tensor]]:
        """Texts of like length: their places, their token vectors, and which are not padding."""
        ids = self.token_ids(contents)
        order = sorted(range(len(ids)), key=lambda i: -len(ids[i]))
        while order:
            width = -(-len(ids[order[0]]) // 8) * 8
            size = max(1, _BATCH_TOKENS[self.device.type] // width)
            batch, order = order[:size], order[size:]
            padding = [self.pretrained.tokenizer.pad_token_id or 0] * width
            tokens = torch.tensor([(ids[i] + padding)[:width] for i in batch], device=self.device)
            lengths = torch.tensor([[len(ids[i])] for i in batch], device=self.device)
            mask = torch.arange(width, device=self.device) < lengths
            with self.pretrained.reporting("run"):
                states = self._model(tokens, attention_mask=mask.long()).last_hidden_state
            yield batch, states.float(), mask


class SmilesEncoder(TextEncoder):
    """A transformer on SMILES, read atom by atom where its own tokenizer would drop characters."""

    @cached_property
    def _by_atom(self) -> bool:
        return drops_atoms(self.pretrained.tokenizer)

    @property
    def revision(self) -> str:
        return super().revision + ", by atom" * self._by_atom

    def token_ids(self, contents: Sequence[str]) -> list[list[int]]:
        if not self._by_atom:
            return super().token_ids(contents)
        return [atom_token_ids(self.pretrained.tokenizer, text, self._tokens) for text in contents]


class ImageEncoder(Encoder):
    """A backbone's pooled output on the whole picture, scaled to 224 by 224.

    A backbone with no trained pooling layer gives its class token instead.
    """

    def __init__(
        self, name: str, locate: Callable[[str], Path], device: torch.device, commit: str | None
    ) -> None:
        self.name, self.device, self._locate = name, device, locate
        self.pretrained = Pretrained(name, device, commit)

    @property
    def revision(self) -> str:
        return f"{self.pretrained.commit} 224 pixels" + ", class token" * (not self._backbone[1])

    @cached_property
    def _backbone(self) -> tuple[Any, bool]:
        return self.pretrained.model("vision_model")

    @torch.no_grad()
    def states(self, pixels: torch.Tensor) -> Any:
        """The backbone's output for [n, 3, height, width] pixels from 0 to 1."""
        model = self._backbone[0]
        mean, std = (values.view(3, 1, 1) for values in self.pretrained.pixel_statistics)
        accepted = inspect.signature(model.forward).parameters
        options: dict[str, Any] = {}
        if "interpolate_pos_encoding" in accepted:  # it may have been trained at another size
            options["interpolate_pos_encoding"] = True
        if "noise" in accepted:  # a masked autoencoder would drop and shuffle patches at random
            model.config.mask_ratio = 0.0
            order = torch.arange((pixels.shape[-1] // model.config.patch_size) ** 2)
            options["noise"] = order.expand(len(pixels), -1).to(self.device)
        normalised = ((pixels - mean) / std).to(self.device, next(model.parameters()).dtype)
        with self.pretrained.reporting("run"):
            return model(normalised, **options)

    def encode(self, contents: Sequence[str]) -> list[Vector | None]:
        vectors: list[Vector | None] = []
        for start in range(0, len(contents), 16):
            paths = map(self._locate, contents[start : start + 16])
            pictures = np.stack([np.asarray(read_image(path).resize((224, 224))) for path in paths])
            output = self.states(torch.from_numpy(pictures).permute(0, 3, 1, 2) / 255)
            pooled = output.get("pooler_output") if self._backbone[1] else None
            if pooled is None:
                states = output.last_hidden_state
                pooled = states.mean((2, 3)) if states.ndim == 4 else states[:, 0]
            vectors += list(pooled.flatten(1).half().cpu().numpy())
        return vectors


def encoder_for(
    modality: str,
    recipe: Recipe,
    device: torch.device,
    locate_image: Callable[[str], Path],
    revision: str | None = None,
) -> Encoder:
    """With the `revision` that a run recorded, exactly that encoder or an error."""
    commit = revision and revision.partition(" ")[0]
    encoder: Encoder
    if modality == "image":
        encoder = ImageEncoder(recipe.image_encoder, locate_image, device, commit)
    elif modality == "text":
        encoder = TextEncoder(
            recipe.text_encoder, recipe.text_tokens, recipe.pooling, device, commit
        )
    elif recipe.smiles_encoder == Morgan.name:
        encoder = Morgan(stereo=revision != Morgan.WITHOUT_STEREO)
    else:
        name, tokens = recipe.smiles_encoder, recipe.smiles_tokens
        encoder = SmilesEncoder(name, tokens, recipe.pooling, device, commit)
    if revision and encoder.revision != revision:
        raise TrainingError(f"the encoder {encoder.name!r} has changed: run `medkg embed` again")
    return encoder
