"""What the live graph says to a batch of questions, found through MKGM and the vector index."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import pad

from medkg.database.connection import Database
from medkg.results import Fact
from medkg.vqa.retrieval.entity_vectors import Floats
from medkg.vqa.retrieval.mkgm import Mkgm
from medkg.vqa.retrieval.queries import facts_from
from medkg.vqa.templates import relation_words, wordings
from medkg.vqa.text_encoder import Words, phrases

CLUES = 3
_NO_SUCH_FACT = 0.02  # the weight of having no answer, against the relations that a head has
_UNLIKELY = -8.0  # the log-probability of a relation that MKGM never saw


@dataclass(frozen=True)
class Evidence:
    """For Q questions, about the F facts of the entities that can be seen."""

    facts: list[Fact]
    heads: Tensor  # [F]: each fact's place among those entities
    asked: Tensor  # [Q, F]: the chance that its tail is the answer, if its head is meant
    clues: Tensor  # [Q, F, CLUES]: signs that the question gives its tail


@dataclass(frozen=True)
class Retriever:
    database: Database
    search: Callable[[Floats], list[dict[str, float]]]  # each vector's nearest ids, with cosines
    mkgm: Mkgm
    words: Words

    def nearest_facts(self, texts: Sequence[str]) -> list[Fact | None]:
        """The paper's lookup: of the nearest entities' facts, that with the nearest relation."""
        nearest, by_relation = self.look_up(texts)
        by_head = defaultdict(list)
        for fact in facts_from(self.database, {key for found in nearest for key in found}):
            by_head[fact.head_id].append(fact)
        chosen = []
        for found, chances in zip(nearest, by_relation.exp().tolist(), strict=True):
            chance = defaultdict(float, zip(self.mkgm.relations, chances, strict=False))
            scores = {f: found[key] + chance[f.relation] for key in found for f in by_head[key]}
            chosen.append(max(scores, key=scores.__getitem__, default=None))
        return chosen

    def evidence(self, texts: Sequence[str], sights: Sequence[str]) -> Evidence:
        nearest, by_relation = self.look_up(texts)
        facts = facts_from(self.database, sights)
        places = {key: place for place, key in enumerate(sights)}
        heads = torch.tensor([places[fact.head_id] for fact in facts], dtype=torch.long)
        if not facts:
            return Evidence(
                [], heads, torch.zeros(len(texts), 0), torch.zeros(len(texts), 0, CLUES)
            )
        relations = self._relations(by_relation, facts)
        _, group, sizes = torch.unique(
            heads * len(facts) + _numbered([fact.relation for fact in facts]),
            return_inverse=True,
            return_counts=True,
        )
        weights = relations.exp() / sizes[group]
        totals = torch.zeros(len(texts), len(sights)).index_add_(1, heads, weights)
        asked = weights / (totals[:, heads] + _NO_SUCH_FACT)
        # The index knows a tail as it was embedded, and its live name tells if it still is that.
        worded = self._worded(texts, facts) + 0.05 * (relations + 2).clamp(_UNLIKELY, 0)
        indexed = torch.tensor(
            [[found.get(fact.tail_id, 0) for fact in facts] for found in nearest]
        )
        best = torch.tensor([[max(found.values(), default=0)] for found in nearest])
        clues = [
            worded - 0.6,
            worded - worded.amax(1, keepdim=True),
            (indexed - best).clamp_min(-0.2),
        ]
        return Evidence(facts, heads, asked, torch.stack(clues, -1))

    def look_up(self, texts: Sequence[str]) -> tuple[list[dict[str, float]], Tensor]:
        vectors, by_relation = self.mkgm.predict(self.words, texts)
        return self.search(vectors.numpy()), by_relation

    def _relations(self, by_relation: Tensor, facts: Sequence[Fact]) -> Tensor:
        """[Q, F] log-probabilities. Relations that are asked alike count as one."""
        known = self.mkgm.relations
        kinds = _numbered([wordings(name, True) for name in known])
        summed = torch.zeros_like(by_relation).index_add_(1, kinds, by_relation.exp())[:, kinds]
        columns = {name: column for column, name in enumerate(known)}
        chosen = [columns.get(fact.relation, len(known)) for fact in facts]
        return pad(summed.log(), (0, 1), value=_UNLIKELY)[:, chosen]

    def _worded(self, texts: Sequence[str], facts: Sequence[Fact]) -> Tensor:
        """[Q, F]: how well the question holds the best item of each fact's tail."""
        items = [phrases(fact.tail) for fact in facts]
        held = self.words.contain(texts, [item for tail in items for item in tail])
        lengths = torch.tensor([len(tail) for tail in items])
        return torch.segment_reduce(held.T.contiguous(), "max", lengths=lengths).T


def fact_text(fact: Fact) -> str:
    return f"{fact.head} {relation_words(fact.relation)} {fact.tail}"


def _numbered(values: Sequence[object]) -> Tensor:
    numbers: dict[object, int] = {}
    return torch.tensor([numbers.setdefault(value, len(numbers)) for value in values])
