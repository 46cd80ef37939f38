"""Laying questions out in rows, each of which shares one picture."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from medkg.embeddings.devices import fast_dtype
from medkg.vqa.text_encoder import MAX_TOKENS

_ROW_QUESTIONS = 8
_LENGTH_MULTIPLE = 16  # oneDNN compiles a kernel for every new shape

Row = list[int]


@dataclass(frozen=True)
class Packed:
    """Q questions in I rows of L tokens."""

    tokens: Tensor  # [I, L, width]
    owners: Tensor  # [I, L]: the slot of each token's question, from 1; padding has 0
    places: Tensor  # [I, L]
    types: Tensor  # [I, L]: 1 for a retrieved fact's
    rows: Tensor  # [Q]
    slots: Tensor  # [Q]


def rows_of(order: Iterable[int], pictures: Sequence[int], joint: bool) -> list[Row]:
    by_picture: dict[int, Row] = defaultdict(list)
    for question in order:
        by_picture[pictures[question]].append(question)
    rows = []
    for questions in by_picture.values():
        count = len(questions) if joint else -(-len(questions) // _ROW_QUESTIONS)
        rows += [questions[start::count] for start in range(count)]
    return rows


def batches_of(rows: Iterable[Row], size: int) -> Iterator[list[Row]]:
    """Of at least `size` questions, but for the last."""
    batch: list[Row] = []
    for row in rows:
        batch.append(row)
        if sum(map(len, batch)) >= size:
            yield batch
            batch = []
    if batch:
        yield batch


def pack(rows: Sequence[Row], texts: Sequence[Sequence[Tensor]], device: torch.device) -> Packed:
    """`texts` has, for each question, its token vectors and perhaps those of a fact."""
    labels = [
        [
            (slot, kind * MAX_TOKENS + place, kind)
            for slot, question in enumerate(row, 1)
            for kind, part in enumerate(texts[question])
            for place in range(len(part))
        ]
        for row in rows
    ]
    length = -(-max(map(len, labels)) // _LENGTH_MULTIPLE) * _LENGTH_MULTIPLE
    padded = torch.tensor([row + [(0, 0, 0)] * (length - len(row)) for row in labels])
    vectors = torch.cat([part for row in rows for question in row for part in texts[question]])
    tokens = torch.zeros(len(rows), length, vectors.shape[1], dtype=fast_dtype(device))
    tokens[padded[..., 0] > 0] = vectors.to(tokens.dtype)
    where = torch.tensor([(i, slot + 1) for i, row in enumerate(rows) for slot in range(len(row))])
    return Packed(*(x.to(device) for x in (tokens, *padded.unbind(-1), *where.unbind(-1))))
