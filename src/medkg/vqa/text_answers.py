"""Answers from the whole graph to a question with no picture. No training is needed."""

import math
import re
from dataclasses import dataclass
from functools import lru_cache

import torch
from torch import Tensor
from torch.nn.functional import normalize

from medkg.database.connection import Database
from medkg.database.links import Link, all_links, degrees, facts_along
from medkg.errors import NotFoundError
from medkg.graph_schema.relations import Relation
from medkg.results import Answer, Fact
from medkg.vqa.mentions import CHINESE, Mention, find_mentions
from medkg.vqa.recipe import TEXT_ENCODERS
from medkg.vqa.retrieval import Retriever
from medkg.vqa.wordings import relation_words, wordings
from medkg.vqa.words import Words

MOST_FACTS = 50
_PLACEHOLDER = "it"
_LEAST_SCORE = 0.45  # below it, the question is about something that no relation covers
_BEHIND = 0.2  # a fact's wording may fit this much worse than that of one the entity lacks
_TEMPERATURE = 0.04


@dataclass(frozen=True)
class Reading:
    """One way to understand the question."""

    score: float
    mention: Mention
    link: Link
    entities: list[str]
    count: int  # of facts


class TextAnswers:
    """Reads a question as a named entity and a relation, by its likeness to known wordings."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._words = {key: Words(name, torch.device("cpu")) for key, name in TEXT_ENCODERS.items()}
        self._frames = lru_cache(4)(self._encode_frames)

    def answer(self, question: str, retriever: Retriever | None, model: str | None) -> Answer:
        links = [link for link in all_links(self._database) if link[0] != Relation.THE_SAME_AS]
        if not links:
            raise NotFoundError("the graph has no facts: load it with `medkg ingest`")
        mentions = find_mentions(self._database, question, retriever)
        if not mentions:
            return Answer(reason="The graph has nothing that this question names.", model=model)
        language = "zh" if CHINESE.search(question) else "en"
        readings, lacking = self._readings(mentions, links, language)
        floor = max(_LEAST_SCORE, lacking.score - _BEHIND)
        if not readings or readings[0].score < floor:
            what = relation_words(lacking.link[0]).removeprefix("has ")
            about = f"{what!r} fact" if lacking.score >= _LEAST_SCORE else "such fact"
            reason = f"The graph has no {about} about {lacking.mention.text!r}."
            return Answer(reason=reason, model=model)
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
            model=model,
        )

    def _readings(
        self, mentions: list[Mention], links: list[Link], language: str
    ) -> tuple[list[Reading], Reading]:
        """Those that the graph has facts for, best first, and the best whether it has or not."""
        frames, lengths = self._frames(tuple(links), language)
        rests = [re.sub(r"(?i)(\b(the|an?) )?\{\}", _PLACEHOLDER, m.rest) for m in mentions]
        meanings = self._words[language].meanings(rests).T
        # A link's likest wording and the centre of them all, as one alone may be alike by chance.
        likest = torch.segment_reduce(frames @ meanings, "max", lengths=lengths)
        centres = normalize(torch.segment_reduce(frames, "mean", lengths=lengths))
        fits = ((likest + centres @ meanings) / 2).T.tolist()
        ids = sorted({key for mention in mentions for key in mention.likeness})
        counts = degrees(self._database, ids, links)
        longest, readings = max(len(mention.text) for mention in mentions), []
        for mention, scores in zip(mentions, fits, strict=True):
            likeness = mention.likeness
            for column, (link, fit) in enumerate(zip(links, scores, strict=True)):
                having = [key for key in likeness if key in counts and counts[key][column]]
                best = max(likeness[key] for key in having or likeness)
                having = [key for key in having if likeness[key] > best - 0.015]
                score = fit + (best - 1) + 0.15 * (len(mention.text) / longest - 1)
                total = sum(counts[key][column] for key in having)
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
        facts = facts_along(self._database, reading.entities, reading.link, MOST_FACTS)
        return facts, list(dict.fromkeys(fact.tail if outgoing else fact.head for fact in facts))


def _joined(items: list[str]) -> str:
    return "; ".join(items)
