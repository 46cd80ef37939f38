"""Answers from the whole graph to a question with no picture. No training is needed."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby

import torch
from torch import Tensor
from torch.nn.functional import normalize

from medkg.database.connection import Database
from medkg.database.entities import Entity
from medkg.database.links import Link, all_links, degrees, facts_along
from medkg.errors import NotFoundError
from medkg.graph_schema.kinds import Kind
from medkg.graph_schema.relations import Relation
from medkg.naming.resolver import near_entities
from medkg.results import Answer, Fact
from medkg.vqa.recipe import TEXT_ENCODERS
from medkg.vqa.retrieval.retriever import Retriever
from medkg.vqa.templates import relation_words, wordings
from medkg.vqa.text.grammar import CHINESE, Vocabulary, base_forms, find_negation, words_of
from medkg.vqa.text.mentions import MOST_WORDS, Mention, count_words, find_candidates, find_mentions
from medkg.vqa.text_encoder import Words

MOST_FACTS = 50
_PLACEHOLDER = "it"
_LEAST_SCORE = 0.45  # below it, the question is about something that no relation covers
_BEHIND = 0.2  # a fact's wording may fit this much worse than that of one the entity lacks
_TEMPERATURE = 0.04
_MOST_LINKS = 200  # encoding the wordings of thousands of relations would take minutes
_LESS_SURE = 0.015  # taken off a score for each step down from an exact name to a synonym


@dataclass(frozen=True)
class Reading:
    """One way to understand the question."""

    score: float
    mention: Mention
    link: Link
    entities: list[Entity]
    count: int  # of facts


class _Declined(Exception):
    """The question gets no answer, for the reason given."""


class TextAnswers:
    """Reads a question as a named entity and a relation, by its likeness to known wordings."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._words = {key: Words(name, torch.device("cpu")) for key, name in TEXT_ENCODERS.items()}
        self._frames = lru_cache(4)(self._encode_frames)
        self._vocabulary = lru_cache(4)(Vocabulary.of)

    def answer(self, question: str, retriever: Retriever | None, model: str | None) -> Answer:
        try:
            return replace(self._answer(question, retriever), model=model)
        except _Declined as reason:
            return Answer(reason=str(reason), model=model)

    def _answer(self, question: str, retriever: Retriever | None) -> Answer:
        links = [link for link in all_links(self._database) if link[0] != Relation.THE_SAME_AS]
        if not links:
            raise NotFoundError("the graph has no facts: load it with `medkg ingest`")
        if count_words(question) > MOST_WORDS:
            raise _Declined(f"The question is too long: ask it in up to {MOST_WORDS} words.")
        mentions = self._mentions(question, self._vocabulary(tuple(links)), retriever)
        language = "zh" if CHINESE.search(question) else "en"
        readings, lacking = self._readings(mentions, links, language)
        floor = max(_LEAST_SCORE, lacking.score - _BEHIND)
        if not readings or readings[0].score < floor:
            what = relation_words(lacking.link[0]).removeprefix("has ")
            about = f"{what!r} fact" if lacking.score >= _LEAST_SCORE else "such fact"
            raise _Declined(f"The graph has no {about} about {lacking.mention.text!r}.")
        if rivals := readings[0].mention.rivals(readings[0].entities[0]):
            names = ", ".join(sorted(entity.name for entity in rivals))
            raise _Declined(f"{readings[0].mention.text!r} is a synonym of several: {names}.")
        weights = [math.exp((reading.score - floor) / _TEMPERATURE) for reading in readings]
        chances = [weight / (sum(weights) + 1) for weight in weights]
        (facts, items), *others = (
            self._follow(reading)
            for reading, chance in zip(readings[:4], chances, strict=False)
            if chance >= 0.02 or reading is readings[0]
        )
        return Answer(
            answer=_joined(items),
            items=items,
            confidence=chances[0],
            alternatives=[
                {"answer": _joined(names), "confidence": chance}
                for (_, names), chance in zip(others, chances[1:], strict=False)
            ],
            facts=facts,
            more_facts=readings[0].count - len(facts) if len(facts) == MOST_FACTS else 0,
        )

    def _mentions(
        self, question: str, vocabulary: Vocabulary, retriever: Retriever | None
    ) -> list[Mention]:
        """Return the names that the question can be about without losing any of its meaning."""
        described = retriever.look_up([question])[0][0] if retriever else {}
        candidates = find_candidates(self._database, question, described)
        mentions = _whole_names(find_mentions(question, candidates), vocabulary)
        unknown, near = _unknown_phrase(question, vocabulary), []
        if not mentions:  # the index may have missed an exact name, such as "Crohns disease"
            near = near_entities(self._database, unknown)
            candidates += [(entity, []) for entity in near]
            mentions = _whole_names(find_mentions(question, candidates), vocabulary)

        # A negation inside a name, as in "non-alcoholic fatty liver", belongs to the name.
        negations = [find_negation(f"{m.before} {m.after}") for m in mentions]
        if mentions and all(negations):
            raise _Declined(f"Negation is not supported, and the question has {negations[0]!r}.")
        if not mentions:
            what = f"called {unknown!r}" if unknown else "that this question names"
            names = ", ".join([entity.name for entity in near if entity.kind != Kind.VALUE][:3])
            raise _Declined(f"The graph has nothing {what}." + (names and f" Near names: {names}."))
        mentions = [m for m, negation in zip(mentions, negations, strict=True) if not negation]

        others = [vocabulary.other_subject(words_of(m.before), words_of(m.after)) for m in mentions]
        if all(others):
            raise _Declined(
                f"A question can be about one entity, and this one is about {mentions[0].text!r} "
                f"and {others[0]!r}."
            )
        return [mention for mention, other in zip(mentions, others, strict=True) if not other]

    def _readings(
        self, mentions: list[Mention], links: list[Link], language: str
    ) -> tuple[list[Reading], Reading]:
        """Those that the graph has facts for, best first, and the best whether it has or not."""
        ids = sorted({entity.id for mention in mentions for entity in mention.entities})
        counts = degrees(self._database, ids, links)
        if len(links) > _MOST_LINKS:
            links = _likely_links(mentions[0], links, counts)
            counts = degrees(self._database, ids, links)
        frames, lengths = self._frames(tuple(links), language)
        rests = [
            re.sub(r"(?i)\b(the|an?) $", "", m.before) + _PLACEHOLDER + m.after for m in mentions
        ]
        meanings = self._words[language].meanings(rests).T
        # A link's likest wording and the centre of them all, as one alone may be alike by chance.
        likest = torch.segment_reduce(frames @ meanings, "max", lengths=lengths)
        centres = normalize(torch.segment_reduce(frames, "mean", lengths=lengths))
        fits = ((likest + centres @ meanings) / 2).T.tolist()
        longest, readings = max(len(mention.text) for mention in mentions), []
        for mention, scores in zip(mentions, fits, strict=True):
            matched = {e: by for e, by in mention.entities.items() if e.id in counts}
            for column, (link, fit) in enumerate(zip(links, scores, strict=True)):
                having = [entity for entity in matched if counts[entity.id][column]]
                surest = min((matched[entity] for entity in having or matched), default=0)
                having = [entity for entity in having if matched[entity] == surest]
                score = fit - _LESS_SURE * surest + 0.15 * (len(mention.text) / longest - 1)
                total = sum(counts[entity.id][column] for entity in having)
                readings.append(Reading(score, mention, link, having, total))
        readings.sort(key=lambda reading: -reading.score)
        return [reading for reading in readings if reading.count], readings[0]

    def _encode_frames(self, links: tuple[Link, ...], language: str) -> tuple[Tensor, Tensor]:
        frames = [wordings(*link) for link in links]
        texts = [frame.format(_PLACEHOLDER) for group in frames for frame in group]
        meanings = self._words[language].kept_meanings(texts, self._database.settings.medkg_home)
        return meanings, torch.tensor(list(map(len, frames)))

    def _follow(self, reading: Reading) -> tuple[list[Fact], list[str]]:
        outgoing = reading.link[1]
        facts = facts_along(
            self._database, [e.id for e in reading.entities], reading.link, MOST_FACTS
        )
        return facts, list(dict.fromkeys(fact.tail if outgoing else fact.head for fact in facts))


def _likely_links(mention: Mention, links: list[Link], counts: dict[str, list[int]]) -> list[Link]:
    """Return the links whose names share most with the question, and then the entities' own."""
    asked = {
        form for word in words_of(f"{mention.before} {mention.after}") for form in base_forms(word)
    }

    def priority(column: int) -> tuple[float, int]:
        words = words_of(links[column][0])
        shared = sum(not asked.isdisjoint(base_forms(word)) for word in words) / (len(words) or 1)
        return -shared, -sum(own[column] for own in counts.values())

    return [links[column] for column in sorted(range(len(links)), key=priority)[:_MOST_LINKS]]


def _whole_names(mentions: list[Mention], vocabulary: Vocabulary) -> list[Mention]:
    """Drop the mentions that are part of a longer name, or only words of the question itself."""
    kept = []
    for mention in mentions:
        left, own, right = map(words_of, (mention.before, mention.text, mention.after))
        kinds = {
            word.lower() for e in mention.entities for word in re.findall("[A-Z][a-z]+", e.kind)
        }
        is_general = not any(map(vocabulary.is_unknown, own))
        if is_general and (
            vocabulary.other_subject(left, right) or left[-1:] in (["which"], ["what"])
        ):
            continue
        if vocabulary.is_whole_name(left, right, kinds):
            kept.append(mention)
    return kept


def _unknown_phrase(question: str, vocabulary: Vocabulary) -> str:
    """Return the run of words that is most likely meant as a name."""

    def weight(run: Iterable[str]) -> int:
        return sum(len(word) for word in words_of(" ".join(run)) if vocabulary.is_unknown(word))

    def divides(piece: str) -> bool:
        return all(map(vocabulary.divides_phrases, words_of(piece)))

    runs = [list(run) for skip, run in groupby(question.split(), divides) if not skip]
    return " ".join(max(reversed(runs), key=weight, default=[])).strip("?!.,;:。")


def _joined(items: list[str]) -> str:
    return "; ".join(items)
