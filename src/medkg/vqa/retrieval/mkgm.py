"""Defines and trains MKGM, which predicts the entity and the relation that a question is about.

It predicts their TransR vectors, so the entity can be looked up in the vector index.
"""

import math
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
from medkg.vqa.templates import question_templates
from medkg.vqa.text_encoder import CachedTextEncoder, split_items

_HIDDEN_SIZE = 48
_LOGIT_SCALE = 20.0  # multiplies cosine similarities before the softmax
_EPOCHS, _BATCH_SIZE, _LEARNING_RATE = 8, 128, 6e-3
_MAX_GENERATED_EXAMPLES = 5000
_MIN_EXAMPLES_PER_RELATION = 40  # a rarer relation's facts are asked about in up to three ways
_MAX_ITEM_CHARACTERS = 40


@dataclass(frozen=True)
class Example:
    """A training question, with the entities and the relations that count as correct for it."""

    text: str
    entities: frozenset[str]
    relations: frozenset[str]


class AttentionGru(nn.Module):
    """A bidirectional GRU with attention, which maps token vectors x to one unit vector.

    With h = BiGRU(x) and a = softmax(tanh(w·[x; h] + b)), it averages W [x; a·h] over the tokens.
    """

    def __init__(self, width: int, dimension: int) -> None:
        super().__init__()
        # A bidirectional nn.GRU would need packed sequences, which are slow on a CPU.
        self.forward_gru = nn.GRU(width, _HIDDEN_SIZE, batch_first=True)
        self.backward_gru = nn.GRU(width, _HIDDEN_SIZE, batch_first=True)
        self.attention = nn.Linear(width + 2 * _HIDDEN_SIZE, 1)
        self.output = nn.Linear(width + 2 * _HIDDEN_SIZE, dimension)

    def forward(self, x: Tensor, lengths: Tensor) -> Tensor:
        """Map zero-padded [questions, tokens, width] vectors to [questions, dimension]."""
        positions = torch.arange(x.shape[1])
        is_token, rows = positions < lengths[:, None], torch.arange(len(x))[:, None]
        reverse = (lengths[:, None] - 1 - positions) % x.shape[1]
        forward_states = self.forward_gru(x)[0]
        backward_states = self.backward_gru(x[rows, reverse])[0][rows, reverse]
        h = torch.cat([forward_states, backward_states], -1)
        scores = self.attention(torch.cat([x, h], -1)).tanh()[..., 0]
        weights = scores.masked_fill(~is_token, -torch.inf).softmax(1)
        # W is linear, so the mean may come first. The weights sum to one, so h is not divided.
        pooled = torch.cat([x.sum(1) / lengths[:, None], (weights[..., None] * h).sum(1)], -1)
        return normalize(self.output(pooled))


class Mkgm(nn.Module):
    """A pair of attention GRUs, one for a question's entity and one for its relation."""

    relation_vectors: Tensor  # each relation's TransR translation, at unit length

    def __init__(self, width: int, dimension: int, relations: Sequence[str]) -> None:
        super().__init__()
        self.relations = list(relations)
        self.entity, self.relation = (AttentionGru(width, dimension) for _ in range(2))
        self.register_buffer("relation_vectors", torch.zeros(len(relations), dimension))

    def forward(self, tokens: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        """Return each question's entity vector, and its log-probability of each relation."""
        x, lengths = pad_sequence(list(tokens), True), torch.tensor([len(t) for t in tokens])
        cosines = self.relation(x, lengths) @ self.relation_vectors.T
        return self.entity(x, lengths), (_LOGIT_SCALE * cosines).log_softmax(1)

    @torch.no_grad()
    def predict(self, encoder: CachedTextEncoder, texts: Sequence[str]) -> tuple[Tensor, Tensor]:
        """Encode the texts, and apply `forward` to them in batches."""
        parts = [self(encoder.token_vectors(texts[i : i + 256])) for i in range(0, len(texts), 256)]
        return torch.cat([part[0] for part in parts]), torch.cat([part[1] for part in parts])


def generate_examples(facts: Sequence[Fact], seed: int) -> list[Example]:
    """Fill question templates with each fact's head, and with each short item of its tail."""
    rng = random.Random(seed)
    fact_counts = Counter(fact.relation for fact in facts)
    entities_by_name: dict[tuple[str, str, bool], set[str]] = defaultdict(set)
    for fact in facts:
        entities_by_name[fact.head.lower(), fact.relation, True].add(fact.head_id)
        for item in split_items(fact.tail):
            if len(item) <= _MAX_ITEM_CHARACTERS:
                entities_by_name[item.lower(), fact.relation, False].add(fact.tail_id)
    relations_by_templates: dict[tuple[str, ...], frozenset[str]] = defaultdict(frozenset)
    for relation, outgoing in product(fact_counts, (True, False)):
        relations_by_templates[question_templates(relation, outgoing)] |= {relation}
    examples = []
    for (name, relation, outgoing), entities in entities_by_name.items():
        templates = question_templates(relation, outgoing)
        relations = relations_by_templates[templates]
        copies = min(3, math.ceil(_MIN_EXAMPLES_PER_RELATION / fact_counts[relation]))
        for template in rng.sample(templates, min(copies, len(templates))):
            examples.append(Example(template.format(name), frozenset(entities), relations))
    return rng.sample(examples, min(len(examples), _MAX_GENERATED_EXAMPLES))


def train_mkgm(
    run: Run,
    encoder: CachedTextEncoder,
    examples: Sequence[Example],
    time_limit: float | None,
    progress: Progress,
) -> Mkgm:
    """Train MKGM to predict the run's vectors, drawing from torch's global random generator.

    The loss is a softmax over cosine similarities, because the vector index ranks by cosine.
    """
    relations = sorted({name for e in examples for name in e.relations} & run.relations.keys())
    entities = sorted({key for e in examples for key in e.entities} & run.rows.keys())
    rows = {key: row for row, key in enumerate(entities)}
    examples = [e for e in examples if e.entities & rows.keys() and e.relations & {*relations}]
    progress("Encoding questions")
    tokens = encoder.token_vectors([example.text for example in examples])
    vectors = normalize(run.vectors[[run.rows[key] for key in entities]])
    model = Mkgm(tokens[0].shape[1], vectors.shape[1], relations)
    translations = run.embedder.model.relations.weight[:, : vectors.shape[1]]
    translations = translations[[list(run.relations).index(name) for name in relations]]
    model.relation_vectors.copy_(normalize(translations))
    true_relations = torch.tensor([[name in e.relations for name in relations] for e in examples])
    true_entities = pad_sequence(
        [torch.tensor(sorted(rows[key] for key in e.entities & rows.keys())) for e in examples],
        batch_first=True,
        padding_value=len(entities),
    )
    lengths = torch.tensor([len(x) for x in tokens])
    optimizer = torch.optim.AdamW(model.parameters(), _LEARNING_RATE, fused=True)
    steps, started = max(_EPOCHS * len(examples) // _BATCH_SIZE, 100), time.perf_counter()
    batches: list[Tensor] = []
    for step in range(steps):
        done = max(step / steps, (time.perf_counter() - started) / time_limit if time_limit else 0)
        if done >= 1:
            break
        progress("Training the retriever", done, 1)
        if not batches:
            by_length = (lengths + 4 * torch.rand(len(lengths))).argsort().split(_BATCH_SIZE)
            batches = [by_length[i] for i in torch.randperm(len(by_length))]
        batch = batches.pop()
        predicted, relation_log_probs = model([tokens[i] for i in batch.tolist()])
        entity_log_probs = (_LOGIT_SCALE * predicted @ vectors.T).log_softmax(1)
        entity_log_probs = pad(entity_log_probs, (0, 1), value=-1e4)  # a column for the padding
        is_true = true_relations[batch]
        # Relations with the same templates share the probability, so that either can be followed.
        loss = -(relation_log_probs * is_true).sum(1) / is_true.sum(1)
        loss = loss - entity_log_probs.gather(1, true_entities[batch]).logsumexp(1)
        optimizer.param_groups[0]["lr"] = _LEARNING_RATE * (1 - done)
        optimizer.zero_grad()
        loss.mean().backward()
        optimizer.step()
    return model.eval()
