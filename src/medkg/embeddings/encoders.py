"""Frozen encoders for SMILES, text and images."""

import hashlib
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from medkg.embeddings.devices import fast_dtype
from medkg.embeddings.recipe import Recipe
from medkg.errors import TrainingError
from medkg.images import content_hash, read_image

Vector = NDArray[np.float16]
_BATCH_TOKENS = {"cpu": 2048, "cuda": 32_768}  # on a CPU, activations should stay in its cache

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")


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
    """Log counts of a molecule's fragments of radius 2, folded to 1,024."""

    name = "morgan"

    @property
    def revision(self) -> str:
        return "radius 2, 1024 counts"

    def encode(self, contents: Sequence[str]) -> list[Vector | None]:
        from rdkit import Chem, rdBase
        from rdkit.Chem import rdFingerprintGenerator

        generator = rdFingerprintGenerator.GetMorganGenerator(radius=2, fpSize=1024)
        with rdBase.BlockLogs():
            # RDKit reads what follows a space as a title, and would take "C is a gas" for methane.
            molecules = [
                None if len(smiles.partition(" |")[0].split()) != 1 else Chem.MolFromSmiles(smiles)
                for smiles in contents
            ]
        return [
            molecule and np.log1p(generator.GetCountFingerprintAsNumPy(molecule)).astype(np.float16)
            for molecule in molecules
        ]


class _Pretrained(Encoder):
    """A model from the Hugging Face hub or a folder. It loads only if something needs encoding."""

    def __init__(self, name: str, device: torch.device, settings: str, commit: str | None) -> None:
        self.name, self.device, self._settings, self._commit = name, device, settings, commit

    @cached_property
    def commit(self) -> str:
        if (folder := Path(self.name)).is_dir():
            hashes = (content_hash(path) for path in sorted(folder.iterdir()) if path.is_file())
            return hashlib.sha256("".join(hashes).encode()).hexdigest()
        import huggingface_hub as hub

        with self._loading():
            cached = hub.try_to_load_from_cache(self.name, "config.json", revision=self._commit)
            if not isinstance(cached, str):
                cached = hub.hf_hub_download(self.name, "config.json", revision=self._commit)
        return Path(cached).parent.name

    @property
    def revision(self) -> str:
        return f"{self.commit} {self._settings}"

    def _load(self, loader: Any, **options: Any) -> Any:
        from transformers.utils import logging

        logging.set_verbosity_error()
        logging.disable_progress_bar()
        with self._loading():
            return loader(self.name, revision=self.commit, **options)

    @cached_property
    def _model(self) -> Any:
        from transformers import AutoModel

        model = self._load(AutoModel.from_pretrained, dtype=fast_dtype(self.device))
        return model.to(self.device).eval()

    @contextmanager
    def _loading(self) -> Iterator[None]:
        try:
            yield
        except TrainingError:
            raise
        except Exception as error:  # the hub, its HTTP client and transformers share no base
            reason = str(error).strip().partition("\n")[0]
            raise TrainingError(f"cannot load the encoder {self.name!r}: {reason}") from error


class TextEncoder(_Pretrained):
    """The mean of a transformer's token vectors, or its first token's."""

    def __init__(
        self, name: str, tokens: int, pooling: str, device: torch.device, commit: str | None = None
    ) -> None:
        super().__init__(name, device, f"{tokens} tokens, {pooling}", commit)
        self._tokens, self._pooling = tokens, pooling

    @cached_property
    def _tokenizer(self) -> Any:
        from transformers import AutoTokenizer

        tokenizer = self._load(AutoTokenizer.from_pretrained)
        # Without its files, a tokenizer loads empty and would give every text the same vector.
        if len(tokenizer) <= len(tokenizer.all_special_ids):
            raise TrainingError(f"cannot load the encoder {self.name!r}: it has no vocabulary")
        return tokenizer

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
        # Tokenizing what the limit will cut off costs more than the rest.
        clipped = [text[: 16 * self._tokens] for text in contents]
        ids = self._tokenizer(clipped, truncation=True, max_length=self._tokens)["input_ids"]
        order = sorted(range(len(ids)), key=lambda i: -len(ids[i]))
        while order:
            width = -(-len(ids[order[0]]) // 8) * 8
            size = max(1, _BATCH_TOKENS[self.device.type] // width)
            batch, order = order[:size], order[size:]
            padding = [self._tokenizer.pad_token_id or 0] * width
            tokens = torch.tensor([(ids[i] + padding)[:width] for i in batch], device=self.device)
            lengths = torch.tensor([[len(ids[i])] for i in batch], device=self.device)
            mask = torch.arange(width, device=self.device) < lengths
            states = self._model(tokens, attention_mask=mask.long()).last_hidden_state
            yield batch, states.float(), mask


class ImageEncoder(_Pretrained):
    """A backbone's pooled output on the whole picture, scaled to 224 by 224."""

    def __init__(
        self, name: str, locate: Callable[[str], Path], device: torch.device, commit: str | None
    ) -> None:
        super().__init__(name, device, "224 pixels", commit)
        self._locate = locate

    @cached_property
    def _statistics(self) -> tuple[torch.Tensor, torch.Tensor]:
        from transformers.image_processing_base import ImageProcessingMixin

        config, _ = self._load(ImageProcessingMixin.get_image_processor_dict)
        return torch.tensor(config["image_mean"]), torch.tensor(config["image_std"])

    @torch.no_grad()
    def states(self, pixels: torch.Tensor) -> Any:
        """The backbone's output for [n, 3, height, width] pixels from 0 to 1."""
        mean, spread = (values.view(3, 1, 1) for values in self._statistics)
        return self._model(((pixels - mean) / spread).to(self.device, self._model.dtype))

    def encode(self, contents: Sequence[str]) -> list[Vector | None]:
        vectors: list[Vector | None] = []
        for start in range(0, len(contents), 16):
            paths = map(self._locate, contents[start : start + 16])
            pictures = np.stack([np.asarray(read_image(path).resize((224, 224))) for path in paths])
            pooled = self.states(torch.from_numpy(pictures).permute(0, 3, 1, 2) / 255).pooler_output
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
        encoder = Morgan()
    else:
        name, tokens = recipe.smiles_encoder, recipe.smiles_tokens
        encoder = TextEncoder(name, tokens, recipe.pooling, device, commit)
    if revision and encoder.revision != revision:
        raise TrainingError(f"the encoder {encoder.name!r} has changed: run `medkg embed` again")
    return encoder
