"""The entities that a question names, from the name index and from MKGM's vector lookup."""

import re
from collections import defaultdict
from dataclasses import dataclass

from rapidfuzz import fuzz, process

from medkg.database.connection import Database
from medkg.vqa.facts import named_entities, nearest_entities
from medkg.vqa.retrieval import Retriever
from medkg.vqa.words import phrases

CHINESE = re.compile("[\u4e00-\u9fff]")
_WORD = re.compile(r"[\u4e00-\u9fff]|[^\W_\u4e00-\u9fff]+")
_PIECE = re.compile(r"[\u4e00-\u9fff]|[^\s\u4e00-\u9fff]+")
_SMALL_WORDS = frozenset(
    re.findall(
        r"\w+",
        """about an and any are as at be by can could did do does for from get has have how if in is
        it its me my of on one or should someone tell that the there this to us was we what when
        where which who whose why will with would you 的 是 有 么 哪 些 吗""",
    )
)
_LONGEST, _MOST_PIECES, _MOST = 10, 40, 6
_LEAST_LIKENESS = 82
_BY_SYNONYM, _BY_ITEM, _BY_BARE_NAME = 0.97, 0.99, 0.95
_HANDED = re.compile(r"(?:D|L|DL|\(±\))-(.{4,})")  # people say glucose for D-Glucose


@dataclass(frozen=True)
class Mention:
    text: str
    rest: str  # the question, with `{}` in its place
    likeness: dict[str, float]  # of each entity that it may name, up to 1


def find_mentions(database: Database, question: str, retriever: Retriever | None) -> list[Mention]:
    """The longest and most exact first. A mention inside a longer exact one does not count."""
    spans = _spans(question)
    if not spans:
        return []
    keys = [_key(text) for text in spans]
    variants = sorted({form for text in spans for form in (text, text.removesuffix("s"))})
    quoted = " ".join(f'"{" ".join(_WORD.findall(form))}"' for form in variants)
    words = {w for w in _WORD.findall(question.lower()) if w not in _SMALL_WORDS}
    stems = " ".join(sorted(words | {_key(word) for word in words}))
    found = named_entities(database, [f"name:({quoted} {stems})", f"aliases:({quoted})"], variants)
    if retriever:
        vectors, _ = retriever.mkgm.predict(retriever.words, [question])
        (nearest,) = nearest_entities(database, retriever.space, vectors.tolist())
        found += [(key, name, []) for key, name, _ in nearest]
    mentions = _match(question, spans, keys, found)
    if not any(max(mention.likeness.values()) >= _BY_SYNONYM for mention in mentions):
        # Tolerating typing errors is slow in a large index, so it comes second.
        typed = " ".join(f"{word}~" for word in sorted(words) if len(word) > 4)
        found += named_entities(database, [f"name:({typed})"], []) if typed else []
        mentions = _match(question, spans, keys, found)
    return mentions


def _spans(question: str) -> dict[str, tuple[int, int]]:
    """Runs of words that neither start nor end with a small one, by their lower-case text."""
    pieces = list(_PIECE.finditer(question))[:_MOST_PIECES]
    spans = {}
    for first, opening in enumerate(pieces):
        for closing in pieces[first : first + _LONGEST]:
            whole = question[opening.start() : closing.end()]
            inner = re.sub(r"['’]s$", "", whole.strip("\"'“”‘’?!.,;:。"))
            words = _WORD.findall(inner.lower())
            if words and words != ["a"] and not {words[0], words[-1]} & _SMALL_WORDS:
                start = opening.start() + whole.index(inner)
                spans[inner.lower()] = (start, start + len(inner))
    return spans


def _key(text: str) -> str:
    """The same for a word's plural and its verb forms."""
    words = (word for word in _WORD.findall(text.lower()) if word not in ("the", "of"))
    return " ".join(re.sub(r"(?<=[a-z]{3})(ing|e?s|ed|e)$", "", word) for word in words)


def _match(
    question: str,
    spans: dict[str, tuple[int, int]],
    keys: list[str],
    found: list[tuple[str, str, list[str]]],
) -> list[Mention]:
    names = [(key, name, 1.0) for key, name, _ in found]
    names += [(key, alias, _BY_SYNONYM) for key, _, aliases in found for alias in aliases]
    names += [
        (key, item, _BY_ITEM) for key, name, _ in found for item in phrases(name) if item != name
    ]
    names += [
        (key, bare[1], _BY_BARE_NAME) for key, name, _ in found if (bare := _HANDED.fullmatch(name))
    ]
    ratios = process.cdist(keys, [_key(name) for _, name, _ in names], scorer=fuzz.ratio)
    texts = list(spans)
    likeness: dict[str, dict[str, float]] = defaultdict(dict)
    for row, column in zip(*(ratios >= _LEAST_LIKENESS).nonzero(), strict=True):
        (key, name, worth), text = names[column], texts[row]
        if name.lower() != text:
            # Names that differ in a number or a short word are different things, not typing errors.
            if _marks(name) != _marks(text):
                continue
            worth *= 0.98 * ratios[row, column] / 100
        likeness[text][key] = max(likeness[text].get(key, 0), float(worth))
    best = {text: max(entities.values()) for text, entities in likeness.items()}
    mentions = []
    for text in sorted(best, key=lambda text: -len(text) * best[text] ** 4):
        start, end = spans[text]
        if not any(
            other != text
            and best[other] >= 0.95
            and spans[other][0] <= start <= end <= spans[other][1]
            for other in best
        ):
            near = {
                key: alike for key, alike in likeness[text].items() if alike > best[text] - 0.045
            }
            mentions.append(Mention(text, f"{question[:start]}{{}}{question[end:]}", near))
    return mentions[:_MOST]


def _marks(text: str) -> list[str]:
    words = _WORD.findall(text.lower())
    return [w for w in words if w not in _SMALL_WORDS and (len(w) < 3 or not w.isalpha())]
