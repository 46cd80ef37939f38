"""A frozen text encoder's vectors, remembered by text."""

import re
import threading
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize
from torch.nn.utils.rnn import pad_sequence

from medkg.embeddings.encoders.cache import CACHE_FILE, cached_vectors
from medkg.embeddings.encoders.text import TextEncoder
from medkg.progress import silent

MAX_TOKENS = 64
_REMEMBERED = 20_000


def phrases(name: str) -> list[str]:
    """The items of a value that is a list."""
    return [item for item in re.split(r"\s*(?:,(?!\d)|[;，、；。])\s*", name) if item] or [name]


class Words:
    def __init__(self, name: str, device: torch.device, commit: str | None = None) -> None:
        self.encoder = TextEncoder(name, MAX_TOKENS, "mean", device, commit)
        self._known: dict[str, Tensor] = {}
        self._lock = threading.Lock()  # a tokenizer serves one thread at a time

    def tokens(self, texts: Sequence[str]) -> list[Tensor]:
        """[tokens, width] of each lower-cased text."""
        texts = [text.lower() for text in texts]
        with self._lock:
            if len(self._known) > _REMEMBERED:
                self._known = {text: self._known[text] for text in texts if text in self._known}
            if missing := [text for text in dict.fromkeys(texts) if text not in self._known]:
                self._known |= zip(missing, self.encoder.token_vectors(missing), strict=True)
            return [self._known[text] for text in texts]

    def meanings(self, texts: Sequence[str]) -> Tensor:
        """[texts, width], of unit length."""
        return normalize(torch.stack([vectors.mean(0) for vectors in self.tokens(texts)]))

    def kept_meanings(self, texts: list[str], home: Path) -> Tensor:
        """`meanings`, through the home's cache, for texts that every new process needs."""
        texts = [text.lower() for text in texts]
        with self._lock:
            kept = cached_vectors(
                self.encoder, texts, home / CACHE_FILE, "Encoding wordings", silent
            )
        return torch.from_numpy(np.stack([kept[text] for text in texts])).float()

    def contain(self, texts: Sequence[str], parts: Sequence[str]) -> Tensor:
        """[texts, parts]: the mean, over a part's tokens, of each one's best cosine in the text."""
        inner = [tokens[1:-1] if len(tokens) > 2 else tokens for tokens in self.tokens(parts)]
        wanted, lengths = normalize(torch.cat(inner)), torch.tensor([len(x) for x in inner])
        found = []
        for start in range(0, len(texts), 64):
            asked = normalize(pad_sequence(self.tokens(texts[start : start + 64]), True), dim=-1)
            best = (asked @ wanted.T).amax(1).T.contiguous()
            found.append(torch.segment_reduce(best, "mean", lengths=lengths).T)
        return torch.cat(found)
