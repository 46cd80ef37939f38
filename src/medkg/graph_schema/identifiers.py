"""This module turns names into entity ids, kinds and relationship types."""

import re
import unicodedata

from medkg.errors import InputError
from medkg.graph_schema.kinds import Kind
from medkg.io.text import name_key

_ACCESSION = re.compile(r"(HMDB|SMP)(\d{5,7})", re.IGNORECASE)
_PREFIXES = {kind: f"{kind.name.lower()}:" for kind in Kind}
_WORD_BREAK = re.compile(r"\s+|(?<=\w)-(?=\w)")


def entity_id(kind: Kind, key: str) -> str:
    """Return the id of an entity of this kind, such as `disease:gout` for the key `gout`."""
    return _PREFIXES[kind] + key


def padded_accession(text: str) -> str | None:
    """Return the seven-digit form of an HMDB or SMPDB accession, or None for other text."""
    match = _ACCESSION.fullmatch(text)
    return match[1].upper() + match[2].zfill(7) if match else None


def relation_type(name: str) -> str:
    """Return the name in upper snake case. Symbols stay, as `binds+` and `binds-` differ."""
    return _WORD_BREAK.sub("_", unicodedata.normalize("NFKC", name).strip()).upper()


def find_kind(name: str) -> Kind | None:
    """Return the kind that `name` spells in any case, or None if it spells none."""
    key = name_key(name)
    return next((kind for kind in Kind if kind.lower() == key), None)


def parse_kind(name: str) -> Kind:
    """Return the kind that `name` spells in any case, or raise an `InputError`."""
    if kind := find_kind(name):
        return kind
    raise InputError(f"unknown kind {name!r}: use one of {', '.join(Kind)}")


def is_hmdb_accession(label: str) -> bool:
    return (padded_accession(label) or "").startswith("HMDB")


def implied_kind(label: str) -> Kind:
    """Return the kind that an id such as `disease:Gout` or `HMDB0000122` states."""
    if is_hmdb_accession(label):
        return Kind.METABOLITE
    prefix, colon, _ = label.partition(":")
    return (colon and find_kind(prefix)) or Kind.CONCEPT


def implied_name(label: str) -> str:
    """Return the name that an id states, such as `Gout` for `disease:Gout`, or else the id."""
    prefix, _, rest = label.partition(":")
    return rest.lstrip(":") if rest.lstrip(":") and find_kind(prefix) else label
