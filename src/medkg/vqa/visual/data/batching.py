"""Packs questions into rows of tokens, so that the questions of a row share one image."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import torch
from torch import Tensor

from medkg.embeddings.devices import fast_dtype
from medkg.vqa.text_encoder import MAX_TOKENS

_MAX_QUESTIONS_PER_ROW = 8
_LENGTH_MULTIPLE = 16  # oneDNN compiles a kernel for every new shape

T = TypeVar("T")
Row = list[int]  # the indices of questions on one image


@dataclass(frozen=True)
class PackedQuestions:
    """A batch of Q questions, packed into R rows of L tokens."""

    tokens: Tensor  # [R, L, width]: the text encoder's vectors
    segment_ids: Tensor  # [R, L]: which question of the row a token is in, from 1; padding has 0
    position_ids: Tensor  # [R, L]: the index of each token's position embedding
    type_ids: Tensor  # [R, L]: 0 for a question's token, and 1 for a retrieved fact's
    rows: Tensor  # [Q]: the row of each question
    segments: Tensor  # [Q]: the segment id of each question


def unique_with_inverse(items: Sequence[T]) -> tuple[list[T], list[int]]:
    """Return the distinct items in order of appearance, and each item's index among them."""
    indices: dict[T, int] = {}
    inverse = [indices.setdefault(item, len(indices)) for item in items]
    return list(indices), inverse


def group_into_rows(order: Iterable[int], image_indices: Sequence[int], joint: bool) -> list[Row]:
    """Group the questions by image. With `joint`, each question has a row to itself."""
    by_image: dict[int, Row] = defaultdict(list)
    for question in order:
        by_image[image_indices[question]].append(question)
    rows = []
    for questions in by_image.values():
        count = len(questions) if joint else math.ceil(len(questions) / _MAX_QUESTIONS_PER_ROW)
        rows += [questions[start::count] for start in range(count)]
    return rows


def batch_rows(rows: Iterable[Row], size: int) -> Iterator[list[Row]]:
    """Yield batches of rows. Each but the last has at least `size` questions."""
    batch: list[Row] = []
    for row in rows:
        batch.append(row)
        if sum(map(len, batch)) >= size:
            yield batch
            batch = []
    if batch:
        yield batch


def pack(
    rows: Sequence[Row], texts: Sequence[Sequence[Tensor]], device: torch.device
) -> PackedQuestions:
    """Pack a batch. `texts` holds each question's token vectors, and then any retrieved fact's."""
    ids = [
        [
            (segment, type_id * MAX_TOKENS + position, type_id)
            for segment, question in enumerate(row, 1)
            for type_id, part in enumerate(texts[question])
            for position in range(len(part))
        ]
        for row in rows
    ]
    length = math.ceil(max(map(len, ids)) / _LENGTH_MULTIPLE) * _LENGTH_MULTIPLE
    padded = torch.tensor([row + [(0, 0, 0)] * (length - len(row)) for row in ids])
    vectors = torch.cat([part for row in rows for question in row for part in texts[question]])
    tokens = torch.zeros(len(rows), length, vectors.shape[1], dtype=fast_dtype(device))
    tokens[padded[..., 0] > 0] = vectors.to(tokens.dtype)
    locations = torch.tensor([(i, j + 1) for i, row in enumerate(rows) for j in range(len(row))])
    tensors = (tokens, *padded.unbind(-1), *locations.unbind(-1))
    return PackedQuestions(*(tensor.to(device) for tensor in tensors))
