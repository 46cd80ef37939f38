"""MKGM: from a question to the TransR vectors of the entity and the relation that it asks about."""

import random
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize, pad
from torch.nn.utils.rnn import pad_sequence

from medkg.progress import Progress
from medkg.results import Fact
from medkg.spaces.store.runs import Run
from medkg.vqa.templates import wordings
from medkg.vqa.text_encoder import Words, phrases

_HIDDEN = 48
_SHARPNESS = 20.0  # multiplies cosines in the softmax
_EPOCHS, _BATCH, _RATE = 8, 128, 6e-3
_MOST_GENERATED, _FEWEST_OF_A_RELATION, _LONGEST_PHRASE = 5000, 40, 40


@dataclass(frozen=True)
class Example:
    """Any one of the entities, and of the relations, is right."""

    text: str
    entities: frozenset[str]
    relations: frozenset[str]


class AttentionGru(nn.Module):
    """h = BiGRU(x); a = softmax(tanh(w·[x; h] + b)); the mean over tokens of W [x; a·h]."""

    def __init__(self, width: int, dimension: int) -> None:
        super().__init__()
        # Two one-way layers, as a two-way one needs packed sequences, which are slow on a CPU.
        self.onward, self.backward = (nn.GRU(width, _HIDDEN, batch_first=True) for _ in range(2))
        self.attention = nn.Linear(width + 2 * _HIDDEN, 1)
        self.output = nn.Linear(width + 2 * _HIDDEN, dimension)

    def forward(self, x: Tensor, lengths: Tensor) -> Tensor:
        places = torch.arange(x.shape[1])
        real, rows = places < lengths[:, None], torch.arange(len(x))[:, None]
        mirror = (lengths[:, None] - 1 - places) % x.shape[1]
        h = torch.cat([self.onward(x)[0], self.backward(x[rows, mirror])[0][rows, mirror]], -1)
        scores = self.attention(torch.cat([x, h], -1)).tanh()[..., 0]
        weights = scores.masked_fill(~real, -torch.inf).softmax(1)
        # The map is linear, so the mean may come first. Weights sum to one, so h is not divided.
        pooled = torch.cat([x.sum(1) / lengths[:, None], (weights[..., None] * h).sum(1)], -1)
        return normalize(self.output(pooled))


class Mkgm(nn.Module):
    relation_vectors: Tensor

    def __init__(self, width: int, dimension: int, relations: Sequence[str]) -> None:
        super().__init__()
        self.relations = list(relations)
        self.entity, self.relation = (AttentionGru(width, dimension) for _ in range(2))
        self.register_buffer("relation_vectors", torch.zeros(len(relations), dimension))

    def forward(self, tokens: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        """Each question's entity vector, and its log-probability of each relation."""
        x, lengths = pad_sequence(list(tokens), True), torch.tensor([len(t) for t in tokens])
        cosines = self.relation(x, lengths) @ self.relation_vectors.T
        return self.entity(x, lengths), (_SHARPNESS * cosines).log_softmax(1)

    @torch.no_grad()
    def predict(self, words: Words, texts: Sequence[str]) -> tuple[Tensor, Tensor]:
        parts = [self(words.tokens(texts[i : i + 256])) for i in range(0, len(texts), 256)]
        return torch.cat([part[0] for part in parts]), torch.cat([part[1] for part in parts])


def generate_examples(facts: Sequence[Fact], seed: int) -> list[Example]:
    """A question that names each fact's head, and one for each short item of its tail."""
    draw = random.Random(seed)
    counts = Counter(fact.relation for fact in facts)
    named: dict[tuple[str, str, bool], set[str]] = defaultdict(set)
    for fact in facts:
        named[fact.head.lower(), fact.relation, True].add(fact.head_id)
        for phrase in phrases(fact.tail):
            if len(phrase) <= _LONGEST_PHRASE:
                named[phrase.lower(), fact.relation, False].add(fact.tail_id)
    alike: dict[tuple[str, ...], frozenset[str]] = defaultdict(frozenset)
    for relation, outgoing in product(counts, (True, False)):
        alike[wordings(relation, outgoing)] |= {relation}
    examples = []
    for (name, relation, outgoing), entities in named.items():
        frames = wordings(relation, outgoing)
        copies = min(3, -(-_FEWEST_OF_A_RELATION // counts[relation]))
        for frame in draw.sample(frames, min(copies, len(frames))):
            examples.append(Example(frame.format(name), frozenset(entities), alike[frames]))
    return draw.sample(examples, min(len(examples), _MOST_GENERATED))


def train_mkgm(
    run: Run, words: Words, examples: Sequence[Example], seconds: float | None, progress: Progress
) -> Mkgm:
    """By a softmax over cosines, as the index ranks by cosine. It draws from torch's own seed."""
    relations = sorted({name for e in examples for name in e.relations} & run.relations.keys())
    entities = sorted({key for e in examples for key in e.entities} & run.rows.keys())
    rows = {key: row for row, key in enumerate(entities)}
    examples = [e for e in examples if e.entities & rows.keys() and e.relations & {*relations}]
    progress("Encoding questions")
    tokens = words.tokens([example.text for example in examples])
    vectors = normalize(run.vectors[[run.rows[key] for key in entities]])
    model = Mkgm(tokens[0].shape[1], vectors.shape[1], relations)
    translations = run.embedder.model.relations.weight[:, : vectors.shape[1]]
    translations = translations[[list(run.relations).index(name) for name in relations]]
    model.relation_vectors.copy_(normalize(translations))
    right_relations = torch.tensor([[name in e.relations for name in relations] for e in examples])
    right_entities = pad_sequence(
        [torch.tensor(sorted(rows[key] for key in e.entities & rows.keys())) for e in examples],
        batch_first=True,
        padding_value=len(entities),
    )
    lengths = torch.tensor([len(x) for x in tokens])
    optimizer = torch.optim.AdamW(model.parameters(), _RATE, fused=True)
    steps, started = max(_EPOCHS * len(examples) // _BATCH, 100), time.perf_counter()
    batches: list[Tensor] = []
    for step in range(steps):
        done = max(step / steps, (time.perf_counter() - started) / seconds if seconds else 0)
        if done >= 1:
            break
        progress("Training the retriever", done, 1)
        if not batches:
            alike = (lengths + 4 * torch.rand(len(lengths))).argsort().split(_BATCH)
            batches = [alike[i] for i in torch.randperm(len(alike))]
        batch = batches.pop()
        predicted, by_relation = model([tokens[i] for i in batch.tolist()])
        by_entity = pad((_SHARPNESS * predicted @ vectors.T).log_softmax(1), (0, 1), value=-1e4)
        right = right_relations[batch]
        # Relations that are asked alike share the probability, so that either can be followed.
        loss = -(by_relation * right).sum(1) / right.sum(1)
        loss = loss - by_entity.gather(1, right_entities[batch]).logsumexp(1)
        optimizer.param_groups[0]["lr"] = _RATE * (1 - done)
        optimizer.zero_grad()
        loss.mean().backward()
        optimizer.step()
    return model.eval()
