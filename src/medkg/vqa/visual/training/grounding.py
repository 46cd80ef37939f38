"""Links a dataset to the graph: which entities its images show, and which facts answer it."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import torch

from medkg.errors import InputError
from medkg.graph_schema.identifiers import entity_id
from medkg.graph_schema.kinds import Kind
from medkg.io.text import name_key
from medkg.results import Fact
from medkg.vqa.retrieval.mkgm import Example
from medkg.vqa.text_encoder import CachedTextEncoder, split_items
from medkg.vqa.visual.data.dataset import EncodedDataset
from medkg.vqa.visual.data.questions import AnswerKey, Question, answer_key
from medkg.vqa.visual.decoding import fact_answers

_MIN_LABEL_SIMILARITY = 0.85  # from this score, a finding's label and an entity are one thing
_ANSWER_BONUS = 0.35  # is added to that score if the entity's facts answer the label's questions
_MIN_TAIL_SIMILARITY = 0.6  # from this cosine, a question's stated tail may be a fact's tail
_TAIL_MARGIN = 0.08  # a fact may be this much less similar to a stated tail than the best fact
_MAX_HEADS = 2  # an answer that more entities share identifies none of them


@dataclass(frozen=True)
class Grounding:
    """The links from a dataset's training split to the graph."""

    visual_entities: list[str]  # the sorted ids of the entities that an image can show
    label_to_entity: dict[int, int]  # maps a finding label's index to its visual entity's index
    supporting_facts: list[list[Fact]]  # the facts that each training question depends on


class _FactsByAnswer:
    """An index of facts by the answer that their tail gives."""

    def __init__(self, facts: Sequence[Fact], multi_answer: bool) -> None:
        self._facts: dict[AnswerKey, list[Fact]] = defaultdict(list)
        for fact, answers in zip(facts, fact_answers(facts, multi_answer), strict=True):
            self._facts[answer_key(answers)].append(fact)

    def answering(self, question: Question) -> list[Fact]:
        facts = self._facts.get(question.key, [])
        if question.knowledge is None:
            # An entity such as "Lung" may be read from the image, but a literal value cannot be.
            return [fact for fact in facts if fact.tail_id.startswith(entity_id(Kind.VALUE, ""))]
        return facts if question.knowledge and not question.stated_tail else []


def ground_dataset(dataset: EncodedDataset, facts: Sequence[Fact]) -> Grounding:
    """Choose the visual entities, and find each training question's facts among theirs.

    An entity is visual if a finding's label matches it, if a training answer names it, or if a
    training answer is the tail of its facts and of few others.
    """
    if not facts:
        raise InputError(
            "the retrieval space holds no facts in this language: use --retrieval none"
        )
    questions, by_answer = dataset.training.questions, _FactsByAnswer(facts, dataset.multi_answer)
    names = {fact.head_id: fact.head for fact in facts}
    labelled = _match_labels(dataset, names, by_answer)
    items = {item for question in questions for item in answer_items(question)}
    ids = {*labelled.values(), *(key for key, name in names.items() if name.lower() in items)}
    head_sets = [{fact.head_id for fact in by_answer.answering(q)} for q in questions]
    ids = ids.union(*(heads for heads in head_sets if len(heads) <= _MAX_HEADS and not heads & ids))
    visual_entities, visual_facts = sorted(ids), [fact for fact in facts if fact.head_id in ids]
    return Grounding(
        visual_entities,
        {label: visual_entities.index(key) for label, key in labelled.items()},
        _supporting_facts(questions, visual_facts, by_answer, dataset.text_encoder),
    )


def answer_items(question: Question) -> list[str]:
    """Return the lower-cased items of a question's answer, with any list split up."""
    return [item for answer in question.key for item in split_items(answer)]


def question_examples(
    questions: Sequence[Question], supporting_facts: Sequence[Sequence[Fact]]
) -> list[Example]:
    """Return a training example for MKGM from each question that has supporting facts."""
    return [
        Example(
            question.text,
            frozenset(fact.tail_id if question.stated_tail else fact.head_id for fact in facts),
            frozenset(fact.relation for fact in facts),
        )
        for question, facts in zip(questions, supporting_facts, strict=True)
        if facts
    ]


def _match_labels(
    dataset: EncodedDataset, names: dict[str, str], by_answer: _FactsByAnswer
) -> dict[int, str]:
    """Return the entity id of each finding label that has one, by the label's index.

    The answers on a label's images show that "Mass" is the pulmonary mass, not the breast mass.
    """
    training, findings, encoder = dataset.training, dataset.findings, dataset.text_encoder
    ids, name_vectors = list(names), encoder.sentence_vectors(list(names.values()))
    matches = {}
    for index, label in enumerate(findings.labels):
        present = findings.presence[:, index].tolist()
        answering_heads = {
            fact.head_id
            for question, image in zip(training.questions, training.image_indices, strict=True)
            if present[image]
            for fact in by_answer.answering(question)
        }
        without_side = re.sub("^(left|right) ", "", label.lower())
        scores = name_vectors @ encoder.sentence_vectors([without_side])[0]
        scores += _ANSWER_BONUS * torch.tensor([key in answering_heads for key in ids])
        scores += torch.tensor([name_key(without_side) == name_key(n) for n in names.values()])
        if scores.max() >= _MIN_LABEL_SIMILARITY:
            matches[index] = ids[int(scores.argmax())]
    return matches


def _supporting_facts(
    questions: Sequence[Question],
    facts: Sequence[Fact],
    by_answer: _FactsByAnswer,
    encoder: CachedTextEncoder,
) -> list[list[Fact]]:
    """Return for each question the facts whose tail it states, or whose tail is its answer."""
    usable, by_stated_tail = set(facts), {}
    items = [(fact, item) for fact in facts for item in split_items(fact.tail)]
    if items and (tails := sorted({q.stated_tail for q in questions if q.stated_tail})):
        tail_vectors = encoder.sentence_vectors(tails)
        similarity = tail_vectors @ encoder.sentence_vectors([item for _, item in items]).T
        thresholds = similarity.amax(1, keepdim=True) - _TAIL_MARGIN
        is_similar = similarity >= thresholds.clamp_min(_MIN_TAIL_SIMILARITY)
        for tail, row in zip(tails, is_similar, strict=True):
            similar_facts = (items[i][0] for i in row.nonzero()[:, 0].tolist())
            by_stated_tail[tail] = list(dict.fromkeys(similar_facts))
    return [
        by_stated_tail.get(q.stated_tail or "", [f for f in by_answer.answering(q) if f in usable])
        for q in questions
    ]
