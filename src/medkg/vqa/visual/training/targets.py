"""Defines the training targets and the loss of answers that come from the graph."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as binary_loss
from torch.nn.functional import cross_entropy

from medkg.results import Fact
from medkg.vqa.retrieval.retriever import Evidence
from medkg.vqa.visual.data.questions import Question, polarity
from medkg.vqa.visual.decoding import EPSILON, max_by_head
from medkg.vqa.visual.network.mkgvilt import EXISTS, HEADS, LISTED, TAIL, Output
from medkg.vqa.visual.training.grounding import named_items


@dataclass(frozen=True)
class Targets:
    mode: Tensor  # [Q]
    yes: Tensor  # [Q]
    support: Tensor  # [Q, F]
    named: Tensor  # [Q, sights]: those that the answer names, if it names nothing else

    @classmethod
    def of(
        cls,
        questions: Sequence[Question],
        support: Sequence[Sequence[Fact]],
        evidence: Evidence,
        sights: int,
    ) -> "Targets":
        facts, heads = evidence.facts, evidence.heads.tolist()
        columns = {fact: column for column, fact in enumerate(facts)}
        places = {fact.head.lower(): place for fact, place in zip(facts, heads, strict=True)}
        supports = torch.zeros(len(questions), len(facts), dtype=torch.bool)
        named, modes = torch.zeros(len(questions), sights), []
        for row, (question, own) in enumerate(zip(questions, support, strict=True)):
            supports[row, [columns[fact] for fact in own if fact in columns]] = True
            items = set(named_items(question))
            if items <= places.keys():
                named[row, [places[item] for item in items]] = 1
            if not supports[row].any():
                modes.append(LISTED)
            elif not question.given_tail:
                modes.append(TAIL)
            elif polarity(question.key):
                modes.append(EXISTS)
            else:
                modes.append(HEADS if items <= {fact.head.lower() for fact in own} else LISTED)
        yes = torch.tensor([polarity(question.key) > 0 for question in questions])
        return cls(torch.tensor(modes), yes, supports, named)


def graph_loss(
    output: Output, given: Tensor, asked: Tensor, heads: Tensor, targets: Targets
) -> Tensor:
    """Summed over the questions. `given` and `asked` are [Q, F]."""
    mode, support, named = targets.mode, targets.support.float(), targets.named
    meant = output.meant.softmax(1)
    held = output.seen.sigmoid() * max_by_head(support, heads, meant.shape[1])
    none = (1 - held).prod(1)
    chances = {
        TAIL: (meant[:, heads] * (asked + 0.01) * support).sum(1),
        HEADS: torch.where(named > 0, held, 1 - held).prod(1),
        EXISTS: torch.where(targets.yes, 1 - none, none),
        # "Which organ is on the left?" teaches where to point, too.
        LISTED: torch.where(named.sum(1) == 1, (meant * named).sum(1), 1),
    }
    loss = cross_entropy(output.mode, mode, reduction="sum")
    for number, chance in chances.items():
        loss = loss - (chance + EPSILON).log()[mode == number].sum() * (
            1 if number == LISTED else 2
        )
    seen = binary_loss(output.seen, torch.ones_like(named), reduction="none") * named
    backward = mode >= HEADS
    matching = binary_loss(given[backward], support[backward], reduction="sum")
    return loss + 0.3 * seen.sum() + 0.3 * matching
