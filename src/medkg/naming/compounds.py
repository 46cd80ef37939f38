"""Matches a lab's name for a compound to the graph, and reports a doubtful name unmatched."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from medkg.database.connection import Database
from medkg.errors import NotFoundError
from medkg.graph_schema.identifiers import padded_accession
from medkg.io.text import name_key
from medkg.naming.lipids import LipidSpeciesIndex, sum_composition

# The random key groups the compounds into at most 64 result rows.
_COMPOUNDS = """
MATCH (n:Metabolite) WHERE n:Entity AND n.id IS :: STRING NOT NULL
RETURN toInteger(rand() * 64), collect([n.id, toString(coalesce(n.name, n.id)), n.inchikey,
  n.kegg_id, coalesce(n.secondary_accessions, []), coalesce(n.aliases, [])])
"""
# The most trusted identifier comes first.
_IDENTIFIERS = {
    "accession": re.compile(r"(?<![A-Z0-9])HMDB\d{5,7}(?!\d)", re.IGNORECASE),
    "InChIKey": re.compile(r"[A-Z]{14}-[A-Z]{10}-[A-Z]", re.IGNORECASE),
    "KEGG id": re.compile(r"(?<![A-Z0-9])C\d{5}(?![A-Z0-9])", re.IGNORECASE),
}


@dataclass(frozen=True)
class Match:
    """A match is the outcome of looking up one name."""

    key: str | None = None  # the entity's id or a lipid sum composition; None unless certain
    matched_by: str | None = None  # the rule that matched, such as "accession" or "synonym"
    ids: tuple[str, ...] = ()  # the matched entities, or the candidates for an ambiguous name


class CompoundMatcher:
    """A matcher indexes the graph's compounds in memory, by identifier, name and synonym."""

    def __init__(self, database: Database) -> None:
        self._rows = [row for _, rows in database.read(_COMPOUNDS) for row in rows]
        if not self._rows:
            raise NotFoundError("the graph has no compounds: load them with `medkg ingest hmdb`")
        self.names: dict[str, str] = {row[0]: row[1] for row in self._rows}
        self._by_code = _index(
            (str(code).upper(), key)
            for key, _, inchikey, kegg, old_accessions, _ in self._rows
            for code in filter(
                None, (inchikey, kegg, *(padded_accession(a) for a in old_accessions))
            )
        )
        self._by_name = _index((name_key(name), key) for key, name in self.names.items())
        self._cache: dict[tuple[str, ...], Match] = {}

    @cached_property
    def _by_synonym(self) -> dict[str, set[str]]:
        return _index((name_key(alias), row[0]) for row in self._rows for alias in row[5])

    @cached_property
    def _species(self) -> LipidSpeciesIndex:
        acids = (
            (row[0], alias) for row in self._rows for alias in row[5] if alias[:3] in ("FA(", "FA ")
        )
        return LipidSpeciesIndex([*self.names.items(), *acids])

    def match(self, name: str, hints: Sequence[str] = ()) -> Match:
        """Match a name. `hints` are cells from a mapping file or its row that may identify it."""
        if (query := (name, *hints)) not in self._cache:
            self._cache[query] = self._match(name, hints)
        return self._cache[query]

    def _match(self, name: str, hints: Sequence[str]) -> Match:
        ambiguous = Match()
        for rule, candidates in self._candidates_by_rule(name, hints):
            if rule == "sum composition" and candidates and not ambiguous.ids:
                return Match(sum_composition(name), rule, tuple(sorted(candidates)))
            # Later evidence may choose among the candidates, and never overrules them.
            candidates = candidates & set(ambiguous.ids) if ambiguous.ids else candidates
            if len(candidates) == 1:
                return Match(min(candidates), rule, tuple(candidates))
            if candidates:
                ambiguous = Match(None, ambiguous.matched_by or rule, tuple(sorted(candidates)))
        return ambiguous

    def _candidates_by_rule(
        self, name: str, hints: Sequence[str]
    ) -> Iterator[tuple[str, set[str]]]:
        """Yield each matching rule with the ids that it finds, the most trusted rule first."""
        yield "id", {name, *hints} & self.names.keys()
        for rule, pattern in _IDENTIFIERS.items():
            for text in (" ".join(hints), name):
                codes = [padded_accession(code) or code.upper() for code in pattern.findall(text)]
                current = {code for code in codes if code in self.names}
                yield rule, current.union(*(self._by_code.get(c, ()) for c in {*codes} - current))
        if sum_composition(name):
            yield "sum composition", self._species.matching_species(name)
        for spelling in _spellings(name):
            named = self._by_name.get(name_key(spelling), set())
            yield "name", named
            yield "name", {key for key in named if self.names[key].lower() == spelling.lower()}
            acid = re.sub("ate$", "ic acid", spelling, flags=re.IGNORECASE)
            yield "name of its acid", self._by_name.get(name_key(acid), set())
            # Labs omit the enantiomer, so assume the natural one: D for sugars, and otherwise L.
            natural = "D-" if spelling.lower().endswith("ose") else "L-"
            yield f"name of its {natural} form", self._by_name.get(name_key(natural + acid), set())
            for form in (spelling, acid):
                yield "synonym", self._by_synonym.get(name_key(form), set())


def holds_identifier(text: str) -> bool:
    """Tell whether the text contains an HMDB accession, an InChIKey or a KEGG id."""
    return any(pattern.search(text) for pattern in _IDENTIFIERS.values())


def _spellings(name: str) -> list[str]:
    """Return the name as written, then without a leading id, trailing star or remark."""
    bare = re.sub(r"^(HMDB\d+|C\d{5})[_ ]|\*+$", "", name)
    bare = re.sub(r"(?<=\d)_(?=\d)", ",", bare).replace("_", " ").strip()
    # A remark with a number in it may tell one species from another, unless it is an acid's chain.
    without_remark = re.sub(r" \([^()\d]+\)$|(?<=ate) \([\dn:]+\)$", "", bare)
    return [spelling for spelling in dict.fromkeys((name, bare, without_remark)) if spelling]


def _index(pairs: Iterable[tuple[str, str]]) -> dict[str, set[str]]:
    index = defaultdict(set)
    for key, entity_id in pairs:
        index[key].add(entity_id)
    return dict(index)
