"""Retrieves the graph's current facts for a batch of questions, with MKGM and the vector index."""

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
from medkg.vqa.templates import question_templates, relation_words
from medkg.vqa.text_encoder import CachedTextEncoder, split_items

MATCH_FEATURES = 3
_NO_FACT_WEIGHT = 0.02  # competes with a head's relations, for the case that none is asked about
_UNKNOWN_RELATION_LOG_PROB = -8.0  # for a relation that MKGM was not trained on


@dataclass(frozen=True)
class Evidence:
    """The F facts of the visual entities, scored against Q questions."""

    facts: list[Fact]
    heads: Tensor  # [F]: the index of each fact's head among the visual entities
    tail_probabilities: Tensor  # [Q, F]: that the tail is the answer, if the head is the subject
    match_features: Tensor  # [Q, F, MATCH_FEATURES]: how well the question's text matches the tail


@dataclass(frozen=True)
class Retriever:
    """A trained MKGM, joined to a nearest-neighbour search and to the database."""

    database: Database
    search: Callable[[Floats], list[dict[str, float]]]  # gives the nearest ids and their cosines
    mkgm: Mkgm
    text_encoder: CachedTextEncoder

    def nearest_facts(self, texts: Sequence[str]) -> list[Fact | None]:
        """Return for each question the fact whose head and relation match best, as in the paper."""
        nearest, relation_log_probs = self.look_up(texts)
        by_head = defaultdict(list)
        for fact in facts_from(self.database, {key for cosines in nearest for key in cosines}):
            by_head[fact.head_id].append(fact)
        best_facts = []
        for cosines, row in zip(nearest, relation_log_probs.exp().tolist(), strict=True):
            probabilities = defaultdict(float, zip(self.mkgm.relations, row, strict=False))
            scores = {
                fact: cosine + probabilities[fact.relation]
                for key, cosine in cosines.items()
                for fact in by_head[key]
            }
            best_facts.append(max(scores, key=scores.__getitem__, default=None))
        return best_facts

    def evidence(self, texts: Sequence[str], visual_entities: Sequence[str]) -> Evidence:
        """Read the facts of the entities with these ids, and score them against each question."""
        nearest, relation_log_probs = self.look_up(texts)
        facts = facts_from(self.database, visual_entities)
        indices = {key: index for index, key in enumerate(visual_entities)}
        heads = torch.tensor([indices[fact.head_id] for fact in facts], dtype=torch.long)
        if not facts:
            shape = (len(texts), 0)
            return Evidence([], heads, torch.zeros(shape), torch.zeros(*shape, MATCH_FEATURES))
        log_probs = self._log_probs_by_fact(relation_log_probs, facts)
        # Facts with the same head and relation share that relation's probability.
        _, group, group_sizes = torch.unique(
            heads * len(facts) + _factorize([fact.relation for fact in facts]),
            return_inverse=True,
            return_counts=True,
        )
        weights = log_probs.exp() / group_sizes[group]
        totals = torch.zeros(len(texts), len(visual_entities)).index_add_(1, heads, weights)
        tail_probabilities = weights / (totals[:, heads] + _NO_FACT_WEIGHT)
        # The index reflects a tail as it was embedded, so its current name is compared as well.
        relation_penalty = 0.05 * (log_probs + 2).clamp(_UNKNOWN_RELATION_LOG_PROB, 0)
        text_match = self._tail_recall(texts, facts) + relation_penalty
        tail_cosines = torch.tensor(
            [[cosines.get(fact.tail_id, 0) for fact in facts] for cosines in nearest]
        )
        best_cosines = torch.tensor([[max(cosines.values(), default=0)] for cosines in nearest])
        match_features = [
            text_match - 0.6,
            text_match - text_match.amax(1, keepdim=True),
            (tail_cosines - best_cosines).clamp_min(-0.2),
        ]
        return Evidence(facts, heads, tail_probabilities, torch.stack(match_features, -1))

    def look_up(self, texts: Sequence[str]) -> tuple[list[dict[str, float]], Tensor]:
        """Return each question's nearest entities, and its log-probability of each relation."""
        vectors, relation_log_probs = self.mkgm.predict(self.text_encoder, texts)
        return self.search(vectors.numpy()), relation_log_probs

    def _log_probs_by_fact(self, log_probs: Tensor, facts: Sequence[Fact]) -> Tensor:
        """Return [Q, F] log-probabilities, in which relations with equal templates count as one."""
        relations = self.mkgm.relations
        groups = _factorize([question_templates(name, True) for name in relations])
        summed = torch.zeros_like(log_probs).index_add_(1, groups, log_probs.exp())[:, groups]
        columns = {name: column for column, name in enumerate(relations)}
        fact_columns = [columns.get(fact.relation, len(relations)) for fact in facts]
        return pad(summed.log(), (0, 1), value=_UNKNOWN_RELATION_LOG_PROB)[:, fact_columns]

    def _tail_recall(self, texts: Sequence[str], facts: Sequence[Fact]) -> Tensor:
        """Return how fully each question contains the best item of each tail, as [Q, F]."""
        tails = [split_items(fact.tail) for fact in facts]
        recall = self.text_encoder.phrase_recall(texts, [item for tail in tails for item in tail])
        lengths = torch.tensor([len(tail) for tail in tails])
        return torch.segment_reduce(recall.T.contiguous(), "max", lengths=lengths).T


def fact_text(fact: Fact) -> str:
    """Return the fact in words, such as "Lung has function breathe"."""
    return f"{fact.head} {relation_words(fact.relation)} {fact.tail}"


def _factorize(values: Sequence[object]) -> Tensor:
    codes: dict[object, int] = {}
    return torch.tensor([codes.setdefault(value, len(codes)) for value in values])
