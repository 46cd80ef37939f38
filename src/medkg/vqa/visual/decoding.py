"""Turns the network's logits into candidate answers, by summing over the four answer sources."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import torch
from torch import Tensor

from medkg.results import Fact
from medkg.vqa.retrieval.retriever import Evidence
from medkg.vqa.visual.data.questions import AnswerKey, answer_key, polarity
from medkg.vqa.visual.network.mkgvilt import AnswerSource, Logits

EPSILON = 1e-6
_MIN_TAIL_PROBABILITY = 1e-3


def max_by_head(values: Tensor, heads: Tensor, entity_count: int) -> Tensor:
    """Reduce [Q, F] values to [Q, visual entities], by the maximum over each entity's facts."""
    zeros = values.new_zeros(len(values), entity_count)
    return zeros.scatter_reduce(1, heads.expand_as(values), values, "amax")


def fact_answers(facts: Sequence[Fact], multi_answer: bool) -> list[tuple[str, ...]]:
    """Return each fact's tail, or with `multi_answer` all tails of its head and relation."""
    if not multi_answer:
        return [(fact.tail,) for fact in facts]
    tails = defaultdict(list)
    for fact in facts:
        tails[fact.head_id, fact.relation].append(fact.tail)
    return [tuple(tails[fact.head_id, fact.relation]) for fact in facts]


@dataclass
class Candidate:
    """A possible answer. One with no items says that the graph has no answer."""

    items: tuple[str, ...] = ()
    probability: float = 0.0
    facts: dict[Fact, float] = field(default_factory=dict)  # the probability that each one adds


class _Proposal(NamedTuple):
    """An answer from one source, with its probability if that source is the right one."""

    source: AnswerSource
    items: tuple[str, ...]
    probability: float
    facts: Sequence[Fact] = ()


class Decoder:
    """A decoder of answers, over a model's training answers and the facts that were retrieved."""

    def __init__(
        self, answers: Sequence[tuple[str, ...]], evidence: Evidence | None, multi_answer: bool
    ) -> None:
        self.answers, self.evidence, self.multi_answer = answers, evidence, multi_answer
        self.polarities = torch.tensor([polarity(answer_key(answer)) for answer in answers])
        self.tails = fact_answers(evidence.facts, multi_answer) if evidence else []

    def candidates(
        self, logits: Logits, row: int, tail_probabilities: Tensor, match_logits: Tensor
    ) -> list[Candidate]:
        """Return the candidates for the question in that row of the logits, most probable first.

        `tail_probabilities` and `match_logits` hold that question's value for each fact.
        """
        source_probabilities = logits.source[row].softmax(0).tolist() if self.evidence else [1.0]
        proposals = self._from_classifier(AnswerSource.CLASSIFIER, logits.answer[row], 1)
        if evidence := self.evidence:
            proposals += self._from_tails(evidence, logits.subject[row], tail_probabilities)
            proposals += self._from_heads(evidence, logits, row, match_logits.sigmoid())
        candidates: dict[AnswerKey, Candidate] = defaultdict(Candidate)
        for source, items, probability, facts in proposals:
            candidate = candidates[answer_key(items)]
            share = source_probabilities[source] * probability
            candidate.items = candidate.items or items
            candidate.probability += share
            for fact in facts:
                candidate.facts[fact] = candidate.facts.get(fact, 0) + share
        return sorted(candidates.values(), key=lambda candidate: -candidate.probability)

    def _from_classifier(
        self, source: AnswerSource, logits: Tensor, total: float, facts: Sequence[Fact] = ()
    ) -> list[_Proposal]:
        """Share the probability `total` among the most likely training answers."""
        probabilities, columns = logits.softmax(0).nan_to_num().topk(min(8, len(logits)))
        return [
            _Proposal(source, self.answers[column], total * probability, facts)
            for column, probability in zip(columns.tolist(), probabilities.tolist(), strict=True)
        ]

    def _from_tails(
        self, evidence: Evidence, subject_logits: Tensor, tail_probabilities: Tensor
    ) -> list[_Proposal]:
        probabilities = subject_logits.softmax(0)[evidence.heads] * tail_probabilities
        likely = (probabilities > _MIN_TAIL_PROBABILITY).nonzero()[:, 0].tolist()
        proposals = [
            _Proposal(
                AnswerSource.TAIL, self.tails[i], float(probabilities[i]), [evidence.facts[i]]
            )
            for i in likely
        ]
        return [*proposals, _Proposal(AnswerSource.TAIL, (), 1 - float(probabilities.sum()))]

    def _from_heads(
        self, evidence: Evidence, logits: Logits, row: int, match_probabilities: Tensor
    ) -> list[_Proposal]:
        """Propose the HEADS and EXISTS answers, for a question that states a fact's tail."""
        visible = logits.visible[row].sigmoid()
        has_fact = max_by_head(match_probabilities[None], evidence.heads, len(visible))[0]
        qualifies = (visible * has_fact).clamp(EPSILON, 1 - EPSILON)
        none_qualifies = float((1 - qualifies).prod())
        best_fact = {
            int(evidence.heads[i]): evidence.facts[i]
            for i in match_probabilities.argsort().tolist()[-50:]
            if match_probabilities[i] > 0.1
        }
        ranked = sorted(best_fact, key=lambda head: -float(qualifies[head]))
        head_sets = [[head] for head in ranked]
        head_sets += [ranked[:size] for size in range(2, min(len(ranked), 4) + 1)]
        any_has_fact = float(has_fact.max())
        proposals = []
        for heads in head_sets:
            # The question presupposes that an entity qualifies, so the empty set is left out.
            odds = float((qualifies / (1 - qualifies))[heads].prod())
            probability = any_has_fact * none_qualifies * odds / (1 - none_qualifies)
            facts = [best_fact[head] for head in heads]
            names = tuple(fact.head for fact in facts)
            items = names if self.multi_answer else (", ".join(names),)
            proposals.append(_Proposal(AnswerSource.HEADS, items, probability, facts))
        proposals.append(_Proposal(AnswerSource.HEADS, (), 1 - any_has_fact))

        # The classifier chooses how to spell the yes or the no.
        matching = [best_fact[head] for head in ranked if has_fact[head] > 0.5]
        qualifying = [best_fact[head] for head in ranked if qualifies[head] > 0.5] or matching[:1]
        for sign, total, facts in (
            (1, 1 - none_qualifies, qualifying),
            (-1, none_qualifies, matching),
        ):
            masked = logits.answer[row].masked_fill(self.polarities != sign, -torch.inf)
            proposals += self._from_classifier(AnswerSource.EXISTS, masked, total, facts)
        return proposals
