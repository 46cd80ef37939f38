"""Reading an element's children, with or without a namespace."""

from typing import Any, TypeAlias

from lxml import etree

Element: TypeAlias = etree._Element

# The names that older exports use.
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
    """Asked for every element, where a plain lookup beats a cached call."""

    def __missing__(self, tag: Any) -> str:
        name = str(tag).rpartition("}")[2]
        return self.setdefault(tag, _RENAMED.get(name, name))


local_name = _LocalNames().__getitem__


def text_of(element: Element) -> str:
    return (element.text or "").strip()


class Fields(dict[str, Element]):
    """An element's direct children by name: the same names recur at other depths."""

    def __init__(self, *parents: Element | None) -> None:
        for parent in parents:
            for child in () if parent is None else parent:
                self[local_name(child.tag)] = child

    def text(self, name: str) -> str:
        return (self[name].text or "").strip() if name in self else ""

    def texts(self, name: str) -> list[str]:
        """The texts of the items in a list such as `<synonyms>`."""
        return [text for item in self.get(name, ()) if (text := text_of(item))]

    def groups(self, name: str) -> list["Fields"]:
        """The items in a list such as `<diseases>`."""
        return [Fields(item) for item in self.get(name, ())]

    def below(self, name: str, tag: str) -> list[str]:
        """The distinct texts of every `tag` at any depth under `name`."""
        if name not in self:
            return []
        return list(dict.fromkeys(filter(None, map(text_of, self[name].iter("{*}" + tag)))))
