"""The entities that a question names exactly. A name that is only near is never a mention."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum

from medkg.database.connection import Database
from medkg.database.entities import Entity
from medkg.graph_schema.kinds import Kind
from medkg.naming.resolver import phrase_query
from medkg.vqa.retrieval.queries import Named, named_entities
from medkg.vqa.text.grammar import FUNCTION_WORDS, base_forms, words_of
from medkg.vqa.text_encoder import phrases

MOST_WORDS = 40  # of a question
_LONGEST_NAME = 10  # in words
_PIECE = re.compile(r"[\u4e00-\u9fff]|[^\s\u4e00-\u9fff]+")
_HANDED = re.compile(r"(?:D|L|DL|\(±\))-(?=.{4})")  # people say glucose for D-Glucose
_SYMBOL = re.compile(r"[+±<>%]|(?<=\d)['′’]+(?!s\b)|(?<=\()[-−](?=\))")  # NAD+ is not NAD


class MatchedBy(IntEnum):
    """How an entity is named, from the surest way to the least sure."""

    NAME = 0
    INFLECTED_NAME = 1  # or one item of a value that is a list
    NAME_WITHOUT_HANDEDNESS = 2
    SYNONYM = 3


@dataclass(frozen=True)
class Mention:
    text: str
    before: str  # the question's text before it
    after: str
    entities: dict[Entity, MatchedBy]

    def rivals(self, entity: Entity) -> list[Entity]:
        """Return the different things of the entity's kind that share this synonym, if any do."""
        peers = [other for other in self.entities if other.kind == entity.kind]
        names = {_HANDED.sub("", peer.name).lower() for peer in peers}
        return peers if len(names) > 1 and self.entities[entity] == MatchedBy.SYNONYM else []


def count_words(question: str) -> int:
    return len(_PIECE.findall(question))


def find_candidates(database: Database, question: str, also: Iterable[str]) -> list[Named]:
    """Search the name index for every run of the question's words. `also` are ids to include."""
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
    return named_entities(database, searches, sorted(spellings), list(also))


def find_mentions(question: str, candidates: list[Named]) -> list[Mention]:
    """Return the longest first. A mention inside a longer one does not count."""
    spans = _spans(question)
    spellings: dict[int, list[tuple[Entity, str, list[str], MatchedBy]]] = defaultdict(list)
    for entity, synonyms in candidates:
        for name, by in _spellings(entity, synonyms):
            words = _name_words(name)
            spellings[len(words)].append((entity, name, words, by))

    mentions: dict[tuple[int, int], Mention] = {}
    for start, end in sorted(spans, key=lambda span: span[0] - span[1]):
        if any(first <= start and end <= last for first, last in mentions):
            continue
        text = question[start:end]
        asked, found = _name_words(text), dict[Entity, MatchedBy]()
        for entity, name, words, by in spellings[len(asked)]:
            if _SYMBOL.findall(name) != _SYMBOL.findall(text):
                continue
            if words != asked:
                # The plural of a compound's name, such as "purines", is a class of compounds.
                if entity.kind == Kind.METABOLITE or not all(map(_is_inflection, words, asked)):
                    continue
                by = max(by, MatchedBy.INFLECTED_NAME)
            found[entity] = min(by, found.get(entity, by))
        if found:
            mentions[start, end] = Mention(text, question[:start], question[end:], _surest(found))
    return list(mentions.values())


def _spans(question: str) -> list[tuple[int, int]]:
    """Return the start and end of each run of words that could be a name."""
    pieces, spans = list(_PIECE.finditer(question)), []
    for first, opening in enumerate(pieces):
        for closing in pieces[first : first + _LONGEST_NAME]:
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
        yield from ((item, MatchedBy.INFLECTED_NAME) for item in phrases(entity.name))
    if handed := _HANDED.match(entity.name):
        yield entity.name[handed.end() :], MatchedBy.NAME_WITHOUT_HANDEDNESS
    yield from ((synonym, MatchedBy.SYNONYM) for synonym in synonyms)


def _name_words(name: str) -> list[str]:
    return [word for word in words_of(name) if word != "the"]


def _is_inflection(word: str, other: str) -> bool:
    return not base_forms(word).isdisjoint(base_forms(other))


def _surest(found: dict[Entity, MatchedBy]) -> dict[Entity, MatchedBy]:
    """Keep each kind's surest matches, so that one compound never answers for another."""
    return {
        entity: by
        for entity, by in found.items()
        if by == min(found[other] for other in found if other.kind == entity.kind)
    }
