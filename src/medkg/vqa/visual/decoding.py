"""The four sources of an answer, with the loss of each and the answers that each gives.

LISTED is one of the training answers. TAIL is the value of a fact about the entity that the
question points at. HEADS names the entities seen whose fact the question gives, and EXISTS says
whether there is one.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor

from medkg.results import Fact
from medkg.vqa.retrieval.retriever import Evidence
from medkg.vqa.visual.data.questions import Key, answer_key, polarity
from medkg.vqa.visual.network.mkgvilt import EXISTS, HEADS, LISTED, TAIL, Output
from medkg.vqa.visual.training.grounding import fact_answers

EPSILON = 1e-6
_WORTH_LISTING = 1e-3


def max_by_head(values: Tensor, heads: Tensor, sights: int) -> Tensor:
    """[Q, sights]: the largest of [Q, F] `values` among each one's facts."""
    blank = values.new_zeros(len(values), sights)
    return blank.scatter_reduce(1, heads.expand_as(values), values, "amax")


@dataclass
class Candidate:
    """An answer, with no items if it is that the graph has none."""

    items: tuple[str, ...] = ()
    chance: float = 0.0
    facts: dict[Fact, float] = field(default_factory=dict)  # by their share of `chance`


class Decoder:
    """Turns one question's logits into its candidate answers, best first."""

    def __init__(
        self, answers: Sequence[tuple[str, ...]], evidence: Evidence | None, several: bool
    ) -> None:
        self.answers, self.evidence, self.several = answers, evidence, several
        self.polarities = torch.tensor([polarity(answer_key(answer)) for answer in answers])
        self.tails = fact_answers(evidence.facts, several) if evidence else []

    def candidates(self, output: Output, row: int, asked: Tensor, given: Tensor) -> list[Candidate]:
        found: dict[Key, Candidate] = defaultdict(Candidate)
        modes = output.mode[row].softmax(0).tolist() if self.evidence else [1.0]
        options = [(LISTED, *option) for option in self._listed(output.listed[row], 1)]
        if evidence := self.evidence:
            options += [(TAIL, *o) for o in self._tails(evidence, output.meant[row], asked)]
            options += self._backward(evidence, output, row, given.sigmoid())
        for mode, items, chance, facts in options:
            candidate, share = found[answer_key(items)], modes[mode] * chance
            candidate.items = candidate.items or items
            candidate.chance += share
            for fact in facts:
                candidate.facts[fact] = candidate.facts.get(fact, 0) + share
        return sorted(found.values(), key=lambda candidate: -candidate.chance)

    def _listed(
        self, logits: Tensor, total: float, facts: Sequence[Fact] = ()
    ) -> list[tuple[tuple[str, ...], float, Sequence[Fact]]]:
        chances, columns = logits.softmax(0).nan_to_num().topk(min(8, len(logits)))
        pairs = zip(columns.tolist(), chances.tolist(), strict=True)
        return [(self.answers[column], total * chance, facts) for column, chance in pairs]

    def _tails(
        self, evidence: Evidence, meant: Tensor, asked: Tensor
    ) -> list[tuple[tuple[str, ...], float, Sequence[Fact]]]:
        chances = meant.softmax(0)[evidence.heads] * asked
        listed = (chances > _WORTH_LISTING).nonzero()[:, 0].tolist()
        return [
            *((self.tails[i], float(chances[i]), [evidence.facts[i]]) for i in listed),
            ((), 1 - float(chances.sum()), []),
        ]

    def _backward(
        self, evidence: Evidence, output: Output, row: int, given: Tensor
    ) -> list[tuple[int, tuple[str, ...], float, Sequence[Fact]]]:
        seen = output.seen[row].sigmoid()
        holds = max_by_head(given[None], evidence.heads, len(seen))[0]
        held = (seen * holds).clamp(EPSILON, 1 - EPSILON)
        none = float((1 - held).prod())
        best = {
            int(evidence.heads[i]): evidence.facts[i] for i in given.argsort().tolist()[-50:]
            if given[i] > 0.1
        }  # fmt: skip
        order = sorted(best, key=lambda place: -float(held[place]))
        sets = [order[:size] for size in range(2, min(len(order), 4) + 1)]
        options: list[tuple[int, tuple[str, ...], float, Sequence[Fact]]] = []
        known = float(holds.max())
        for places in [[place] for place in order] + sets:
            # The question takes it that there is one, so the empty set is left out.
            chance = known * none * float((held / (1 - held))[places].prod()) / (1 - none)
            facts = [best[place] for place in places]
            names = tuple(fact.head for fact in facts)
            options.append((HEADS, names if self.several else (", ".join(names),), chance, facts))
        options.append((HEADS, (), 1 - known, []))
        matched = [best[place] for place in order if holds[place] > 0.5]
        shown = [best[place] for place in order if held[place] > 0.5] or matched[:1]
        for sign, chance, facts in ((1, 1 - none, shown), (-1, none, matched)):
            logits = output.listed[row].masked_fill(self.polarities != sign, -torch.inf)
            options += [(EXISTS, *option) for option in self._listed(logits, chance, facts)]
        return options
