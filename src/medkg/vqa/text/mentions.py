"""Finds the entities that a question names exactly. A merely similar name is not a mention."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum

from medkg.database.connection import Database
from medkg.database.entities import Entity
from medkg.graph_schema.kinds import Kind
from medkg.naming.resolver import phrase_query
from medkg.vqa.retrieval.queries import NameCandidate, named_entities
from medkg.vqa.text.grammar import FUNCTION_WORDS, base_forms, words_of
from medkg.vqa.text_encoder import split_items

MAX_QUESTION_WORDS = 40
_MAX_NAME_WORDS = 10
_TOKEN = re.compile(r"[\u4e00-\u9fff]|[^\s\u4e00-\u9fff]+")
_STEREO_PREFIX = re.compile(r"(?:D|L|DL|\(±\))-(?=.{4})")  # "glucose" means D-Glucose
_SYMBOL = re.compile(r"[+±<>%]|(?<=\d)['′’]+(?!s\b)|(?<=\()[-−](?=\))")  # NAD+ is not NAD


class MatchedBy(IntEnum):
    """The way in which a text names an entity. A lower value is more reliable."""

    NAME = 0
    INFLECTED_NAME = 1  # or one item of a value that is a list
    NAME_WITHOUT_STEREO_PREFIX = 2
    SYNONYM = 3


@dataclass(frozen=True)
class Mention:
    """A span of a question, with the entities that it names."""

    text: str
    before: str  # the question's text before the span
    after: str  # the question's text after the span
    entities: dict[Entity, MatchedBy]

    def ambiguous_with(self, entity: Entity) -> list[Entity]:
        """Return the entities of this one's kind that share the synonym, if it is ambiguous."""
        peers = [other for other in self.entities if other.kind == entity.kind]
        names = {_STEREO_PREFIX.sub("", peer.name).lower() for peer in peers}
        return peers if len(names) > 1 and self.entities[entity] == MatchedBy.SYNONYM else []


def count_words(question: str) -> int:
    """Count the words between spaces, and each Chinese character as a word."""
    return len(_TOKEN.findall(question))


def find_candidates(
    database: Database, question: str, extra_ids: Iterable[str]
) -> list[NameCandidate]:
    """Search the name index for every span of the question, and add the given entities."""
    spans = sorted({question[start:end].lower() for start, end in _spans(question)})
    spellings = {
        form
        for text in spans
        for form in (text, text.removesuffix("s"), text.replace("_", " "), text.replace(" ", "_"))
    }
    if not spellings:
        return []
    quoted = [phrase_query(form) for form in sorted(spellings)]
    stems = {form for word in set(words_of(question)) - FUNCTION_WORDS for form in base_forms(word)}
    # A search takes at most 1,024 clauses.
    groups = [" ".join(quoted[start : start + 500]) for start in range(0, len(quoted), 500)]
    searches = [f"name:({group} {' '.join(sorted(stems))})" for group in groups]
    searches += [f"aliases:({group})" for group in groups]
    return named_entities(database, searches, sorted(spellings), list(extra_ids))


def find_mentions(question: str, candidates: list[NameCandidate]) -> list[Mention]:
    """Return the candidates' mentions, longest first, except those inside a longer one."""
    spans = _spans(question)
    spellings: dict[int, list[tuple[Entity, str, list[str], MatchedBy]]] = defaultdict(list)
    for entity, synonyms in candidates:
        for name, matched_by in _spellings(entity, synonyms):
            words = _name_words(name)
            spellings[len(words)].append((entity, name, words, matched_by))

    mentions: dict[tuple[int, int], Mention] = {}
    for start, end in sorted(spans, key=lambda span: span[0] - span[1]):
        if any(first <= start and end <= last for first, last in mentions):
            continue
        text = question[start:end]
        span_words, matches = _name_words(text), dict[Entity, MatchedBy]()
        for entity, name, words, matched_by in spellings[len(span_words)]:
            if _SYMBOL.findall(name) != _SYMBOL.findall(text):
                continue
            if words != span_words:
                # The plural of a compound's name, such as "purines", is a class of compounds.
                if entity.kind == Kind.METABOLITE or not all(
                    map(_is_inflection, words, span_words)
                ):
                    continue
                matched_by = max(matched_by, MatchedBy.INFLECTED_NAME)
            matches[entity] = min(matched_by, matches.get(entity, matched_by))
        if matches:
            mentions[start, end] = Mention(
                text, question[:start], question[end:], _best_matches(matches)
            )
    return list(mentions.values())


def _spans(question: str) -> list[tuple[int, int]]:
    """Return the start and end of each run of words that could be a name."""
    tokens, spans = list(_TOKEN.finditer(question)), []
    for first, opening in enumerate(tokens):
        for closing in tokens[first : first + _MAX_NAME_WORDS]:
            whole = question[opening.start() : closing.end()]
            inner = re.sub(r"['’]s$", "", whole.strip("\"'“”‘’?!.,;:。"))
            words = words_of(inner)
            # A function word may be part of a name, as in "vitamin A", but not all of it.
            if not FUNCTION_WORDS.issuperset(words) and words[0] != "the":
                start = opening.start() + whole.index(inner)
                spans.append((start, start + len(inner)))
    return spans


def _spellings(entity: Entity, synonyms: list[str]) -> Iterable[tuple[str, MatchedBy]]:
    yield entity.name, MatchedBy.NAME
    if entity.kind == Kind.VALUE:
        yield from ((item, MatchedBy.INFLECTED_NAME) for item in split_items(entity.name))
    if prefix := _STEREO_PREFIX.match(entity.name):
        yield entity.name[prefix.end() :], MatchedBy.NAME_WITHOUT_STEREO_PREFIX
    yield from ((synonym, MatchedBy.SYNONYM) for synonym in synonyms)


def _name_words(name: str) -> list[str]:
    return [word for word in words_of(name) if word != "the"]


def _is_inflection(word: str, other: str) -> bool:
    return not base_forms(word).isdisjoint(base_forms(other))


def _best_matches(matches: dict[Entity, MatchedBy]) -> dict[Entity, MatchedBy]:
    """Keep each kind's most reliable matches, so that no compound answers for another."""
    return {
        entity: matched_by
        for entity, matched_by in matches.items()
        if matched_by == min(matches[other] for other in matches if other.kind == entity.kind)
    }
