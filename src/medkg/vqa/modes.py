"""The four sources of an answer, with the loss of each and the answers that each gives.

LISTED is one of the training answers. TAIL is the value of a fact about the entity that the
question points at. HEADS names the entities seen whose fact the question gives, and EXISTS says
whether there is one.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as binary_loss
from torch.nn.functional import cross_entropy

from medkg.results import Fact
from medkg.vqa.grounding import fact_answers, named_items
from medkg.vqa.network import EXISTS, HEADS, LISTED, TAIL, Output
from medkg.vqa.questions import Key, Question, answer_key
from medkg.vqa.retrieval import Evidence

_YES = re.compile("yes|true|是的?|包[含括]|有|存在|可以|能")
_NO = re.compile("no|false|否|不(是|包[含括]|存在|可以|能)|没有")
_TINY = 1e-6
_WORTH_LISTING = 1e-3


def polarity(key: Key) -> int:
    """1 for a yes, -1 for a no, and else 0."""
    return len(key) == 1 and bool(_YES.fullmatch(key[0])) - bool(_NO.fullmatch(key[0]))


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


def _by_head(values: Tensor, heads: Tensor, sights: int) -> Tensor:
    """[Q, sights]: the largest of [Q, F] `values` among each one's facts."""
    blank = values.new_zeros(len(values), sights)
    return blank.scatter_reduce(1, heads.expand_as(values), values, "amax")


def graph_loss(
    output: Output, given: Tensor, asked: Tensor, heads: Tensor, targets: Targets
) -> Tensor:
    """Summed over the questions. `given` and `asked` are [Q, F]."""
    mode, support, named = targets.mode, targets.support.float(), targets.named
    meant = output.meant.softmax(1)
    held = output.seen.sigmoid() * _by_head(support, heads, meant.shape[1])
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
        loss = loss - (chance + _TINY).log()[mode == number].sum() * (1 if number == LISTED else 2)
    seen = binary_loss(output.seen, torch.ones_like(named), reduction="none") * named
    backward = mode >= HEADS
    matching = binary_loss(given[backward], support[backward], reduction="sum")
    return loss + 0.3 * seen.sum() + 0.3 * matching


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
        holds = _by_head(given[None], evidence.heads, len(seen))[0]
        held = (seen * holds).clamp(_TINY, 1 - _TINY)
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
