"""Lipid sum compositions, such as PC(32:0), and the graph's species that add up to them."""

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
_LONGEST = 200
# Spellings of kits and of older papers that pygoslin does not read.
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
    """The class with its total carbons and double bonds, or None if `name` is no lipid's."""
    if len(name) > _LONGEST or not _CHAIN.search(name):
        return None
    for pattern, spelling in _RESPELLINGS:
        name = re.sub(pattern, spelling, name)
    try:
        return str(_parser().parse(name).get_lipid_string(LipidLevel.SPECIES))
    except (LipidException, ValueError, KeyError, IndexError):
        return None


class Species:
    """Parsing every name would take minutes, so one stands for all that differ only in detail."""

    def __init__(self, names: Iterable[tuple[str, str]]) -> None:
        self._alike: dict[int, dict[tuple[str, int], list[tuple[str, str]]]] = defaultdict(dict)
        self._parsed: dict[int, dict[str | None, set[str]]] = {}
        for identity, name in names:
            if ":" in name and (chains := _CHAIN.findall(name)):
                shape = (_DETAIL.sub("", name), sum(int(bonds) for _, bonds in chains))
                self._alike[_carbons(name)].setdefault(shape, []).append((identity, name))

    def adding_up_to(self, name: str) -> set[str]:
        """A name that spells out its chains is one species, and matches by name or not at all."""
        if re.search(r"\d:\d.*[/_].*\d:\d", name) or not (composition := sum_composition(name)):
            return set()
        found: set[str] = set()
        # Sterols and sphingoid bases are counted in some spellings and not in others.
        for carbons in {_carbons(name), _carbons(composition)}:
            if carbons not in self._parsed:
                self._parsed[carbons] = defaultdict(set)
                for species in self._alike[carbons].values():
                    self._parsed[carbons][sum_composition(species[0][1])] |= dict(species).keys()
            found |= self._parsed[carbons][composition]
        return found


def _carbons(name: str) -> int:
    return sum(int(carbons) for carbons, _ in _CHAIN.findall(name))
