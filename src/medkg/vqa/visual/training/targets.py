"""Defines the training targets and the loss of answers that come from the graph."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as binary_loss
from torch.nn.functional import cross_entropy

from medkg.vqa.retrieval.retriever import Evidence
from medkg.vqa.visual.data.questions import Question, polarity
from medkg.vqa.visual.decoding import EPSILON, max_by_head
from medkg.vqa.visual.network.mkgvilt import AnswerSource, Logits
from medkg.vqa.visual.training.grounding import Grounding, answer_items


@dataclass(frozen=True)
class Targets:
    """The targets of Q training questions, over the F facts of the visual entities."""

    source: Tensor  # [Q]: the AnswerSource that gives the answer
    is_yes: Tensor  # [Q]: whether the answer is a yes
    support: Tensor  # [Q, F]: whether the question depends on the fact
    named: Tensor  # [Q, visual entities]: 1 for those in the answer, if it names nothing else

    @classmethod
    def from_grounding(
        cls, questions: Sequence[Question], grounding: Grounding, evidence: Evidence
    ) -> "Targets":
        """Derive the targets from each question's answer and supporting facts."""
        facts, heads = evidence.facts, evidence.heads.tolist()
        columns = {fact: column for column, fact in enumerate(facts)}
        head_by_name = {fact.head.lower(): head for fact, head in zip(facts, heads, strict=True)}
        support = torch.zeros(len(questions), len(facts), dtype=torch.bool)
        named, sources = torch.zeros(len(questions), len(grounding.visual_entities)), []
        pairs = zip(questions, grounding.supporting_facts, strict=True)
        for row, (question, supporting) in enumerate(pairs):
            support[row, [columns[fact] for fact in supporting if fact in columns]] = True
            items = set(answer_items(question))
            if items <= head_by_name.keys():
                named[row, [head_by_name[item] for item in items]] = 1
            if not support[row].any():
                sources.append(AnswerSource.CLASSIFIER)
            elif not question.stated_tail:
                sources.append(AnswerSource.TAIL)
            elif polarity(question.key):
                sources.append(AnswerSource.EXISTS)
            elif items <= {fact.head.lower() for fact in supporting}:
                sources.append(AnswerSource.HEADS)
            else:
                sources.append(AnswerSource.CLASSIFIER)
        is_yes = torch.tensor([polarity(question.key) > 0 for question in questions])
        return cls(torch.tensor(sources), is_yes, support, named)


def graph_loss(
    logits: Logits,
    match_logits: Tensor,
    tail_probabilities: Tensor,
    heads: Tensor,
    targets: Targets,
) -> Tensor:
    """Return the loss of choosing each answer's source and its entities, summed over questions.

    `match_logits` and `tail_probabilities` are [Q, F], and `heads` is that of `Evidence`.
    """
    sources, support, named = targets.source, targets.support.float(), targets.named
    subject = logits.subject.softmax(1)
    qualifies = logits.visible.sigmoid() * max_by_head(support, heads, subject.shape[1])
    none_qualifies = (1 - qualifies).prod(1)
    likelihoods = {
        AnswerSource.TAIL: (subject[:, heads] * (tail_probabilities + 0.01) * support).sum(1),
        AnswerSource.HEADS: torch.where(named > 0, qualifies, 1 - qualifies).prod(1),
        AnswerSource.EXISTS: torch.where(targets.is_yes, 1 - none_qualifies, none_qualifies),
        # "Which organ is on the left?" also teaches which entity a question refers to.
        AnswerSource.CLASSIFIER: torch.where(named.sum(1) == 1, (subject * named).sum(1), 1),
    }
    loss = cross_entropy(logits.source, sources, reduction="sum")
    for source, likelihood in likelihoods.items():
        weight = 1 if source == AnswerSource.CLASSIFIER else 2
        loss = loss - (likelihood + EPSILON).log()[sources == source].sum() * weight
    visible_loss = binary_loss(logits.visible, torch.ones_like(named), reduction="none") * named
    states_tail = sources >= AnswerSource.HEADS
    match_loss = binary_loss(match_logits[states_tail], support[states_tail], reduction="sum")
    return loss + 0.3 * visible_loss.sum() + 0.3 * match_loss
