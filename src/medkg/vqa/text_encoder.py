"""Encodes questions and names with a frozen transformer, and caches the results."""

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
_MAX_CACHED_TEXTS = 20_000


def split_items(text: str) -> list[str]:
    """Split a list such as "cough, fever" into its items. Other text is a single item."""
    return [item for item in re.split(r"\s*(?:,(?!\d)|[;，、；。])\s*", text) if item] or [text]


class CachedTextEncoder:
    """A thread-safe text encoder that lower-cases texts and keeps their token vectors in memory."""

    def __init__(self, name: str, device: torch.device, commit: str | None = None) -> None:
        self.encoder = TextEncoder(name, MAX_TOKENS, "mean", device, commit)
        self._cache: dict[str, Tensor] = {}
        self._lock = threading.Lock()  # a tokenizer serves one thread at a time

    def token_vectors(self, texts: Sequence[str]) -> list[Tensor]:
        """Return a [tokens, width] tensor for each text."""
        texts = [text.lower() for text in texts]
        with self._lock:
            if len(self._cache) > _MAX_CACHED_TEXTS:
                self._cache = {text: self._cache[text] for text in texts if text in self._cache}
            if missing := [text for text in dict.fromkeys(texts) if text not in self._cache]:
                self._cache |= zip(missing, self.encoder.token_vectors(missing), strict=True)
            return [self._cache[text] for text in texts]

    def sentence_vectors(self, texts: Sequence[str], *, cache_in: Path | None = None) -> Tensor:
        """Return the mean of each text's token vectors at unit length, as [texts, width].

        For texts that every new process needs, `cache_in` names the home whose disk cache is used
        in place of the one in memory. That cache rounds the same vectors to half precision.
        """
        if cache_in is None:
            return normalize(torch.stack([tokens.mean(0) for tokens in self.token_vectors(texts)]))
        texts = [text.lower() for text in texts]
        with self._lock:
            vectors = cached_vectors(self.encoder, texts, cache_in / CACHE_FILE, "Encoding", silent)
        return torch.from_numpy(np.stack([vectors[text] for text in texts])).float()

    def phrase_recall(self, texts: Sequence[str], phrases: Sequence[str]) -> Tensor:
        """Return how fully each text contains each phrase, as [texts, phrases].

        As in BERTScore's recall, each token of the phrase takes its highest cosine similarity to
        a token of the text, and these are averaged.
        """
        without_special_tokens = [
            tokens[1:-1] if len(tokens) > 2 else tokens for tokens in self.token_vectors(phrases)
        ]
        phrase_tokens = normalize(torch.cat(without_special_tokens))
        lengths = torch.tensor([len(tokens) for tokens in without_special_tokens])
        recalls = []
        for start in range(0, len(texts), 64):
            padded = pad_sequence(self.token_vectors(texts[start : start + 64]), batch_first=True)
            best = (normalize(padded, dim=-1) @ phrase_tokens.T).amax(1).T.contiguous()
            recalls.append(torch.segment_reduce(best, "mean", lengths=lengths).T)
        return torch.cat(recalls)
