"""Encodes text with a pretrained transformer."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import torch

from medkg.embeddings.encoders.base import Encoder, Vector
from medkg.embeddings.encoders.pretrained import Pretrained

_BATCH_TOKENS = {"cpu": 2048, "cuda": 32_768}  # on a CPU, activations should stay in its cache


class TextEncoder(Encoder):
    """Encodes a text as the mean of a transformer's token vectors, or as the first of them."""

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
        """Return a [tokens, width] tensor for each text, with its special tokens."""
        vectors: dict[int, torch.Tensor] = {}
        for batch, states, mask in self._batches(contents):
            kept = states[mask].cpu().split(mask.sum(1).tolist())
            vectors |= dict(zip(batch, kept, strict=True))
        return [vectors[i] for i in range(len(contents))]

    @torch.no_grad()
    def _batches(
        self, contents: Sequence[str]
    ) -> Iterator[tuple[list[int], torch.Tensor, torch.Tensor]]:
        """Yield the positions, states and attention mask of each batch of similar lengths."""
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
