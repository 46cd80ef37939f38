"""Answers a question that has no image from the whole graph, with no training."""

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
from medkg.vqa.templates import question_templates, relation_words
from medkg.vqa.text.grammar import CHINESE, Vocabulary, base_forms, find_negation, words_of
from medkg.vqa.text.mentions import (
    MAX_QUESTION_WORDS,
    Mention,
    count_words,
    find_candidates,
    find_mentions,
)
from medkg.vqa.text_encoder import CachedTextEncoder

_MAX_FACTS = 50
_PLACEHOLDER = "it"
_MIN_SCORE = 0.45  # a lower score means that no relation fits the question
_SCORE_MARGIN = 0.2  # an answer may score this far below a relation that the entity lacks
_TEMPERATURE = 0.04
_MAX_LINKS = 200  # encoding the templates of thousands of relations would take minutes
_MATCH_PENALTY = 0.015  # is subtracted for each step from an exact name down to a synonym


@dataclass(frozen=True)
class Parse:
    """An interpretation of a question, as a mention and a relation to follow from it."""

    score: float
    mention: Mention
    link: Link
    entities: list[Entity]  # those of the mention that have such facts
    fact_count: int


class _Declined(Exception):
    """The question gets no answer, for the reason given."""


class TextAnswerer:
    """An answerer that finds a question's entity by name, and its relation by similar templates."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._encoders = {
            language: CachedTextEncoder(name, torch.device("cpu"))
            for language, name in TEXT_ENCODERS.items()
        }
        self._template_vectors = lru_cache(4)(self._encode_templates)
        self._vocabulary = lru_cache(4)(Vocabulary.from_links)

    def answer(self, question: str, retriever: Retriever | None, model: str | None) -> Answer:
        """Answer or decline. A retriever adds candidate entities, and `model` is its name."""
        try:
            return replace(self._answer(question, retriever), model=model)
        except _Declined as reason:
            return Answer(reason=str(reason), model=model)

    def _answer(self, question: str, retriever: Retriever | None) -> Answer:
        links = [link for link in all_links(self._database) if link[0] != Relation.THE_SAME_AS]
        if not links:
            raise NotFoundError("the graph has no facts: load it with `medkg ingest`")
        if count_words(question) > MAX_QUESTION_WORDS:
            raise _Declined(
                f"The question is too long: ask it in up to {MAX_QUESTION_WORDS} words."
            )
        mentions = self._mentions(question, self._vocabulary(tuple(links)), retriever)
        language = "zh" if CHINESE.search(question) else "en"
        parses, best_overall = self._parses(mentions, links, language)
        threshold = max(_MIN_SCORE, best_overall.score - _SCORE_MARGIN)
        if not parses or parses[0].score < threshold:
            what = relation_words(best_overall.link[0]).removeprefix("has ")
            about = f"{what!r} fact" if best_overall.score >= _MIN_SCORE else "such fact"
            raise _Declined(f"The graph has no {about} about {best_overall.mention.text!r}.")
        if ambiguous := parses[0].mention.ambiguous_with(parses[0].entities[0]):
            names = ", ".join(sorted(entity.name for entity in ambiguous))
            raise _Declined(f"{parses[0].mention.text!r} is a synonym of several: {names}.")
        weights = [math.exp((parse.score - threshold) / _TEMPERATURE) for parse in parses]
        probabilities = [weight / (sum(weights) + 1) for weight in weights]
        (facts, items), *others = (
            self._follow(parse)
            for parse, probability in zip(parses[:4], probabilities, strict=False)
            if probability >= 0.02 or parse is parses[0]
        )
        return Answer(
            answer=_joined(items),
            items=items,
            confidence=probabilities[0],
            alternatives=[
                {"answer": _joined(names), "confidence": probability}
                for (_, names), probability in zip(others, probabilities[1:], strict=False)
            ],
            facts=facts,
            more_facts=parses[0].fact_count - len(facts) if len(facts) == _MAX_FACTS else 0,
        )

    def _mentions(
        self, question: str, vocabulary: Vocabulary, retriever: Retriever | None
    ) -> list[Mention]:
        """Return the names that the question can be about without losing any of its meaning."""
        retrieved = retriever.look_up([question])[0][0] if retriever else {}
        candidates = find_candidates(self._database, question, retrieved)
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

    def _parses(
        self, mentions: list[Mention], links: list[Link], language: str
    ) -> tuple[list[Parse], Parse]:
        """Return the parses that have facts, best first, and the best one of all."""
        ids = sorted({entity.id for mention in mentions for entity in mention.entities})
        counts = degrees(self._database, ids, links)
        if len(links) > _MAX_LINKS:
            links = _likely_links(mentions[0], links, counts)
            counts = degrees(self._database, ids, links)
        template_vectors, lengths = self._template_vectors(tuple(links), language)
        masked_questions = [
            re.sub(r"(?i)\b(the|an?) $", "", m.before) + _PLACEHOLDER + m.after for m in mentions
        ]
        question_vectors = self._encoders[language].sentence_vectors(masked_questions).T
        # One template may be similar by accident, so the centroid of a link's templates counts too.
        best_similarity = torch.segment_reduce(
            template_vectors @ question_vectors, "max", lengths=lengths
        )
        centroids = normalize(torch.segment_reduce(template_vectors, "mean", lengths=lengths))
        similarities = ((best_similarity + centroids @ question_vectors) / 2).T.tolist()
        longest, parses = max(len(mention.text) for mention in mentions), []
        for mention, scores in zip(mentions, similarities, strict=True):
            shortness_penalty = 0.15 * (1 - len(mention.text) / longest)
            matched = {e: by for e, by in mention.entities.items() if e.id in counts}
            for column, (link, similarity) in enumerate(zip(links, scores, strict=True)):
                with_facts = [entity for entity in matched if counts[entity.id][column]]
                best_match = min((matched[entity] for entity in with_facts or matched), default=0)
                with_facts = [entity for entity in with_facts if matched[entity] == best_match]
                score = similarity - _MATCH_PENALTY * best_match - shortness_penalty
                total = sum(counts[entity.id][column] for entity in with_facts)
                parses.append(Parse(score, mention, link, with_facts, total))
        parses.sort(key=lambda parse: -parse.score)
        return [parse for parse in parses if parse.fact_count], parses[0]

    def _encode_templates(self, links: tuple[Link, ...], language: str) -> tuple[Tensor, Tensor]:
        """Return the vectors of all the links' templates, and the number that each link has."""
        groups = [question_templates(*link) for link in links]
        texts = [template.format(_PLACEHOLDER) for group in groups for template in group]
        home = self._database.settings.medkg_home
        vectors = self._encoders[language].sentence_vectors(texts, cache_in=home)
        return vectors, torch.tensor(list(map(len, groups)))

    def _follow(self, parse: Parse) -> tuple[list[Fact], list[str]]:
        outgoing = parse.link[1]
        facts = facts_along(self._database, [e.id for e in parse.entities], parse.link, _MAX_FACTS)
        return facts, list(dict.fromkeys(fact.tail if outgoing else fact.head for fact in facts))


def _likely_links(mention: Mention, links: list[Link], counts: dict[str, list[int]]) -> list[Link]:
    """Return the links that share most words with the question, and then have most facts."""
    question_words = {
        form for word in words_of(f"{mention.before} {mention.after}") for form in base_forms(word)
    }

    def priority(column: int) -> tuple[float, int]:
        words = words_of(links[column][0])
        shared = sum(not question_words.isdisjoint(base_forms(word)) for word in words)
        return -shared / (len(words) or 1), -sum(row[column] for row in counts.values())

    return [links[column] for column in sorted(range(len(links)), key=priority)[:_MAX_LINKS]]


def _whole_names(mentions: list[Mention], vocabulary: Vocabulary) -> list[Mention]:
    """Drop the mentions that are part of a longer name, or only words of the question itself."""
    kept = []
    for mention in mentions:
        left, name_words, right = map(words_of, (mention.before, mention.text, mention.after))
        kinds = {
            word.lower() for e in mention.entities for word in re.findall("[A-Z][a-z]+", e.kind)
        }
        is_general = not any(map(vocabulary.is_unknown, name_words))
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
