"""This module reads an XML element's children, with or without a namespace."""

from typing import Any, TypeAlias

from lxml import etree

Element: TypeAlias = etree._Element

# Older exports use these tags, which map to the names that the readers expect.
_RENAMED = {
    "biofluid": "biospecimen",
    "biofluid_locations": "biospecimen_locations",
    "monisotopic_molecular_weight": "monoisotopic_molecular_weight",
    "monisotopic_moleculate_weight": "monoisotopic_molecular_weight",
    "wikipidia": "wikipedia_id",
    "wikipedia": "wikipedia_id",
    "het_id": "pdb_id",
    "patient_age": "subject_age",
    "patient_sex": "subject_sex",
    "patient_information": "subject_condition",
}


class _LocalNames(dict[Any, str]):
    """This dictionary caches each tag's current name, and is faster than a cached function."""

    def __missing__(self, tag: Any) -> str:
        name = str(tag).rpartition("}")[2]
        return self.setdefault(tag, _RENAMED.get(name, name))


local_name = _LocalNames().__getitem__


def text_of(element: Element) -> str:
    """Return the element's text without surrounding whitespace."""
    return (element.text or "").strip()


class Fields(dict[str, Element]):
    """This dictionary maps tag names to the direct children of one or more elements.

    Deeper elements are left out, because HMDB uses the same names at several depths.
    """

    def __init__(self, *parents: Element | None) -> None:
        for parent in parents:
            for child in () if parent is None else parent:
                self[local_name(child.tag)] = child

    def text(self, name: str) -> str:
        """Return a child's text, or an empty string if there is no such child."""
        return (self[name].text or "").strip() if name in self else ""

    def texts(self, name: str) -> list[str]:
        """Return the texts of the items in a list such as `<synonyms>`."""
        return [text for item in self.get(name, ()) if (text := text_of(item))]

    def groups(self, name: str) -> list["Fields"]:
        """Return the fields of each item in a list such as `<diseases>`."""
        return [Fields(item) for item in self.get(name, ())]

    def descendant_texts(self, name: str, tag: str) -> list[str]:
        """Return the distinct texts of every `tag` at any depth under `name`."""
        if name not in self:
            return []
        return list(dict.fromkeys(filter(None, map(text_of, self[name].iter("{*}" + tag)))))
