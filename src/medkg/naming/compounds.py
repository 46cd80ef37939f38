"""Finding the graph's compound for a lab's name of it. A doubtful name is reported, not guessed."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from medkg.database.connection import Database
from medkg.errors import NotFoundError
from medkg.graph_schema.identifiers import padded_accession
from medkg.io.text import name_key
from medkg.naming.lipids import Species, sum_composition

_COMPOUNDS = """
MATCH (n:Metabolite) WHERE n:Entity AND n.id IS :: STRING NOT NULL
RETURN toInteger(rand() * 64), collect([n.id, toString(coalesce(n.name, n.id)), n.inchikey,
  n.kegg_id, coalesce(n.secondary_accessions, []), coalesce(n.aliases, [])])
"""
# In the order that they are trusted.
_IDENTIFIERS = {
    "accession": re.compile(r"(?<![A-Z0-9])HMDB\d{5,7}(?!\d)", re.IGNORECASE),
    "InChIKey": re.compile(r"[A-Z]{14}-[A-Z]{10}-[A-Z]", re.IGNORECASE),
    "KEGG id": re.compile(r"(?<![A-Z0-9])C\d{5}(?![A-Z0-9])", re.IGNORECASE),
}


@dataclass(frozen=True)
class Match:
    """`key` names the same thing in every table. It is None unless the match is certain."""

    key: str | None = None
    by: str | None = None
    ids: tuple[str, ...] = ()  # a sum composition's species, or an ambiguous name's candidates


class Matcher:
    def __init__(self, database: Database) -> None:
        self._rows = [row for _, rows in database.read(_COMPOUNDS) for row in rows]
        if not self._rows:
            raise NotFoundError("the graph has no compounds: load them with `medkg ingest hmdb`")
        self.names: dict[str, str] = {row[0]: row[1] for row in self._rows}
        self._by_code = _index(
            (str(code).upper(), key)
            for key, _, inchikey, kegg, old, _ in self._rows
            for code in filter(None, (inchikey, kegg, *(padded_accession(a) for a in old)))
        )
        self._by_name = _index((name_key(name), key) for key, name in self.names.items())
        self._known: dict[tuple[str, ...], Match] = {}

    @cached_property
    def _by_synonym(self) -> dict[str, set[str]]:
        return _index((name_key(alias), row[0]) for row in self._rows for alias in row[5])

    @cached_property
    def _species(self) -> Species:
        acids = (
            (row[0], alias) for row in self._rows for alias in row[5] if alias[:3] in ("FA(", "FA ")
        )
        return Species([*self.names.items(), *acids])

    def match(self, name: str, hints: Sequence[str] = ()) -> Match:
        """`hints` are cells that may hold its identifiers, from a mapping file or its own row."""
        if (asked := (name, *hints)) not in self._known:
            self._known[asked] = self._match(name, hints)
        return self._known[asked]

    def _match(self, name: str, hints: Sequence[str]) -> Match:
        doubtful = Match()
        for by, found in self._attempts(name, hints):
            if by == "sum composition" and found and not doubtful.ids:
                return Match(sum_composition(name), by, tuple(sorted(found)))
            # Later evidence may choose among the candidates, and never overrules them.
            found = found & set(doubtful.ids) if doubtful.ids else found
            if len(found) == 1:
                return Match(min(found), by, tuple(found))
            if found:
                doubtful = Match(None, doubtful.by or by, tuple(sorted(found)))
        return doubtful

    def _attempts(self, name: str, hints: Sequence[str]) -> Iterator[tuple[str, set[str]]]:
        yield "id", {name, *hints} & self.names.keys()
        for by, pattern in _IDENTIFIERS.items():
            for text in (" ".join(hints), name):
                codes = [padded_accession(code) or code.upper() for code in pattern.findall(text)]
                current = {code for code in codes if code in self.names}
                yield by, current.union(*(self._by_code.get(c, ()) for c in {*codes} - current))
        if sum_composition(name):
            yield "sum composition", self._species.adding_up_to(name)
        for spelling in _spellings(name):
            named = self._by_name.get(name_key(spelling), set())
            yield "name", named
            yield "name", {key for key in named if self.names[key].lower() == spelling.lower()}
            acid = re.sub("ate$", "ic acid", spelling, flags=re.IGNORECASE)
            yield "name of its acid", self._by_name.get(name_key(acid), set())
            # Labs leave out which mirror image they mean: life's sugars are D, and the rest L.
            natural = "D-" if spelling.lower().endswith("ose") else "L-"
            yield f"name of its {natural} form", self._by_name.get(name_key(natural + acid), set())
            for form in (spelling, acid):
                yield "synonym", self._by_synonym.get(name_key(form), set())


def holds_identifier(text: str) -> bool:
    return any(pattern.search(text) for pattern in _IDENTIFIERS.values())


def _spellings(name: str) -> list[str]:
    """As written; then without an id before it, a star after it, or a remark in brackets."""
    bare = re.sub(r"^(HMDB\d+|C\d{5})[_ ]|\*+$", "", name)
    bare = re.sub(r"(?<=\d)_(?=\d)", ",", bare).replace("_", " ").strip()
    # A remark with a number in it may tell one species from another, unless it is an acid's chain.
    plain = re.sub(r" \([^()\d]+\)$|(?<=ate) \([\dn:]+\)$", "", bare)
    return [spelling for spelling in dict.fromkeys((name, bare, plain)) if spelling]


def _index(pairs: Iterable[tuple[str, str]]) -> dict[str, set[str]]:
    index = defaultdict(set)
    for key, identity in pairs:
        index[key].add(identity)
    return dict(index)
