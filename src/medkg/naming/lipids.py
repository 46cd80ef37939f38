"""Finds the graph's lipid species that match a sum composition, such as PC(32:0)."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from typing import Any

from pygoslin.domain.LipidExceptions import LipidException
from pygoslin.domain.LipidLevel import LipidLevel
from pygoslin.parser.Parser import LipidParser

_CHAIN = re.compile(r"(\d{1,3}):(\d{1,2})")
_DETAIL = re.compile(r"\(\d[\dEZ,]*\)|n\d+|\[iso\d\]|[\d:/_]")
_MAX_NAME_LENGTH = 200
# These rewrite the spellings of assay kits and older papers that pygoslin does not read.
_RESPELLINGS = (
    (r"^1,[23]-(?=DG|DAG)", ""),
    (r"^(\w+) aa? C(?=\d)", r"\1 "),
    (r"^(\w+) ae C(?=\d)", r"\1 O-"),
    (r"^(\w+)-([OP])\(", r"\1(\2-"),
    (r"^SM C(\d+):(\d+)$", r"SM(d18:1/\1:\2)"),
)


@cache
def _parser() -> Any:
    return LipidParser()


def sum_composition(name: str) -> str | None:
    """Return a lipid's class with its total carbons and double bonds, or None for a non-lipid."""
    if len(name) > _MAX_NAME_LENGTH or not _CHAIN.search(name):
        return None
    for pattern, spelling in _RESPELLINGS:
        name = re.sub(pattern, spelling, name)
    try:
        return str(_parser().parse(name).get_lipid_string(LipidLevel.SPECIES))
    except (LipidException, ValueError, KeyError, IndexError):
        return None


class LipidSpeciesIndex:
    """This index finds lipid species by their sum composition.

    Parsing every name would take minutes. So names are grouped by their class, total carbons and
    total double bonds, and only one name in each group is parsed, when it is first needed.
    """

    def __init__(self, names: Iterable[tuple[str, str]]) -> None:
        self._groups: dict[int, dict[tuple[str, int], list[tuple[str, str]]]] = defaultdict(dict)
        self._by_composition: dict[int, dict[str | None, set[str]]] = {}
        for entity_id, name in names:
            if ":" in name and (chains := _CHAIN.findall(name)):
                group = (_DETAIL.sub("", name), sum(int(bonds) for _, bonds in chains))
                self._groups[_carbons(name)].setdefault(group, []).append((entity_id, name))

    def matching_species(self, name: str) -> set[str]:
        """Return the ids of the species that have the sum composition `name`.

        A name that lists its chains is a single species, so the result for it is empty.
        """
        if re.search(r"\d:\d.*[/_].*\d:\d", name) or not (composition := sum_composition(name)):
            return set()
        ids: set[str] = set()
        # Sterols and sphingoid bases are counted in some spellings and not in others.
        for carbons in {_carbons(name), _carbons(composition)}:
            if carbons not in self._by_composition:
                self._by_composition[carbons] = defaultdict(set)
                for species in self._groups[carbons].values():
                    self._by_composition[carbons][sum_composition(species[0][1])] |= dict(
                        species
                    ).keys()
            ids |= self._by_composition[carbons][composition]
        return ids


def _carbons(name: str) -> int:
    return sum(int(carbons) for carbons, _ in _CHAIN.findall(name))
