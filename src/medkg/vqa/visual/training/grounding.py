"""Which entities a picture can show, and which of their facts each training question rests on."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import torch

from medkg.graph_schema.identifiers import entity_id
from medkg.graph_schema.kinds import Kind
from medkg.io.text import name_key
from medkg.results import Fact
from medkg.vqa.retrieval.mkgm import Example
from medkg.vqa.text_encoder import Words, phrases
from medkg.vqa.visual.data.questions import Key, Question, answer_key

_SAME, _ALIKE = 0.85, 0.6  # the cosines from which two names mean one thing, and may do
_NEARLY_AS_ALIKE = 0.08
_ANSWER_BONUS = 0.35
_MOST_HEADS = 2  # an answer that more entities have singles out none


@dataclass(frozen=True)
class Sights:
    """The ids of what can be seen, and for each finding's label its place among them, or -1."""

    ids: list[str]
    of_label: list[int]


def fact_answers(facts: Sequence[Fact], several: bool) -> list[tuple[str, ...]]:
    """What each fact answers: its tail, or with `several` every tail of its head and relation."""
    if not several:
        return [(fact.tail,) for fact in facts]
    tails = defaultdict(list)
    for fact in facts:
        tails[fact.head_id, fact.relation].append(fact.tail)
    return [tuple(tails[fact.head_id, fact.relation]) for fact in facts]


def named_items(question: Question) -> list[str]:
    return [item for answer in question.key for item in phrases(answer)]


class Answered:
    """Finds the facts whose tail is a question's answer."""

    def __init__(self, facts: Sequence[Fact], several: bool) -> None:
        self._facts: dict[Key, list[Fact]] = defaultdict(list)
        for fact, answers in zip(facts, fact_answers(facts, several), strict=True):
            self._facts[answer_key(answers)].append(fact)

    def by(self, question: Question) -> list[Fact]:
        found = self._facts.get(question.key, [])
        if question.knowledge is None:  # "Lung" may be read off the picture; a literal value is not
            return [fact for fact in found if fact.tail_id.startswith(entity_id(Kind.VALUE, ""))]
        return found if question.knowledge and not question.given_tail else []


def choose_sights(
    facts: Sequence[Fact],
    questions: Sequence[Question],
    labelled: dict[str, list[Question]],
    answered: Answered,
    words: Words,
) -> Sights:
    """The entity that each label means, and those that training answers name or single out.

    `labelled` has the questions on each label's pictures. Their answers tell that "Mass" means
    the pulmonary mass, not the breast mass.
    """
    names = {fact.head_id: fact.head for fact in facts}
    heads, meant = list(names), []
    known = words.meanings(list(names.values()))
    for label, asked in labelled.items():
        sideless = re.sub("^(left|right) ", "", label.lower())
        likeness = known @ words.meanings([sideless])[0]
        backed = {fact.head_id for question in asked for fact in answered.by(question)}
        likeness += _ANSWER_BONUS * torch.tensor([key in backed for key in heads])
        likeness += torch.tensor([name_key(sideless) == name_key(n) for n in names.values()])
        meant.append(heads[int(likeness.argmax())] if likeness.max() >= _SAME else None)
    items = {item for question in questions for item in named_items(question)}
    ids = {*filter(None, meant), *(key for key, name in names.items() if name.lower() in items)}
    singled_out = [{fact.head_id for fact in answered.by(question)} for question in questions]
    ids = ids.union(*(few for few in singled_out if len(few) <= _MOST_HEADS and not few & ids))
    order = sorted(ids)
    return Sights(order, [order.index(key) if key else -1 for key in meant])


def supporting_facts(
    questions: Sequence[Question], facts: Sequence[Fact], answered: Answered, words: Words
) -> list[list[Fact]]:
    """Those of `facts` whose tail is the answer, or is what the question gives."""
    usable, given = set(facts), {}
    items = [(fact, phrase) for fact in facts for phrase in phrases(fact.tail)]
    if items and (tails := sorted({q.given_tail for q in questions if q.given_tail})):
        likeness = words.meanings(tails) @ words.meanings([phrase for _, phrase in items]).T
        least = (likeness.amax(1, keepdim=True) - _NEARLY_AS_ALIKE).clamp_min(_ALIKE)
        for tail, near in zip(tails, likeness >= least, strict=True):
            given[tail] = list(dict.fromkeys(items[i][0] for i in near.nonzero()[:, 0].tolist()))
    return [
        given.get(question.given_tail or "", [f for f in answered.by(question) if f in usable])
        for question in questions
    ]


def question_examples(
    questions: Sequence[Question], support: Sequence[Sequence[Fact]]
) -> list[Example]:
    return [
        Example(
            question.text,
            frozenset(fact.tail_id if question.given_tail else fact.head_id for fact in facts),
            frozenset(fact.relation for fact in facts),
        )
        for question, facts in zip(questions, support, strict=True)
        if facts
    ]
