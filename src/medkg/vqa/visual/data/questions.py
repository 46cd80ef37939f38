"""Reading a split of questions: SLAKE's, P-VQA's, or any JSON or CSV of image, question, answer."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from medkg.errors import InputError
from medkg.ingest.readers.pvqa import numbered, read_nodes
from medkg.io.json_files import read_json
from medkg.io.tables import LIST_SEPARATOR, read_table
from medkg.io.text import name_key

MAX_QUESTION_CHARACTERS = 1000
_STEMS = {"train": ["train"], "validate": ["validate", "validation", "valid", "val", "dev"]}
_SUFFIXES = (".json", ".csv", ".tsv")
_IMAGE_FIELDS = ("image", "imgname", "imagepath", "imagename")
_IMAGE_FOLDERS = ("imgs", "", "images")

Key = tuple[str, ...]  # what two answers must share to be the same


@dataclass(frozen=True)
class Question:
    """The fields after `answers` are gold labels. They train and score, and are never an input."""

    image: Path
    text: str
    answers: tuple[str, ...] = ()
    closed: bool | None = None
    knowledge: bool | None = None
    given_tail: str | None = None  # of the fact, in a question that asks about its head

    @property
    def key(self) -> Key:
        return answer_key(self.answers)

    def is_answered_by(self, items: Iterable[str]) -> bool:
        return answer_key(items) == self.key


def answer_key(answers: Iterable[str]) -> Key:
    return tuple(sorted({answer.strip().lower() for answer in answers}))


def tidy_question(text: str, place: str = "the question") -> str:
    tidy = " ".join(unicodedata.normalize("NFKC", text).split())
    if not any(map(str.isalnum, tidy)):
        raise InputError(f"{place} is empty")
    if len(tidy) > MAX_QUESTION_CHARACTERS:
        raise InputError(f"{place} is over the limit of {MAX_QUESTION_CHARACTERS:,} characters")
    return tidy.encode(errors="replace").decode()


def split_file(folder: Path, split: str) -> Path | None:
    if not folder.is_dir():
        raise InputError(f"{folder}: not a folder")
    names = {stem + suffix for stem in _STEMS.get(split, [split]) for suffix in _SUFFIXES}
    found = sorted(path for path in folder.iterdir() if path.name.lower() in names)
    if len(found) > 1:
        raise InputError(f"{folder}: both {found[0].name} and {found[1].name} are there: keep one")
    return found[0] if found else None


def read_questions(folder: Path, split: str, language: str) -> list[Question]:
    """A row with a `q_lang` counts only in that language."""
    path = split_file(folder, split)
    if path is None:
        raise InputError(f"{folder}: no {split}.json or {split}.csv")
    nodes = None
    if (folder / "knowledge_graph").is_dir():
        nodes = [node.name for node in read_nodes(folder)]
    images: dict[str, Path] = {}
    questions = []
    for place, row in _rows(path):
        if (_text(row.get("qlang")).lower() or language) != language:
            continue
        name = next(filter(None, (_text(row.get(field)) for field in _IMAGE_FIELDS)), "")
        if name not in images:
            images[name] = _locate(folder, name, place)
        questions.append(_question(place, row, images[name], nodes))
    if not questions:
        raise InputError(f"{path}: holds no questions in the language {language!r}")
    return questions


def _rows(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each row's place, and its cells by the `name_key` of their field."""
    if path.suffix.lower() == ".json":
        for number, row in enumerate(read_json(path, list[dict[str, Any]])):
            yield f"{path}, at [{number}]", {name_key(field): row[field] for field in row}
        return
    table = read_table(path, lambda cells: "question" in map(name_key, cells))
    if table.header is None:
        raise InputError(f"{path}: needs a header row with image, question and answer")
    fields = list(map(name_key, table.header))
    for number, cells in enumerate(zip(*(c.to_pylist() for c in table.columns), strict=True)):
        row = dict(zip(fields, cells, strict=True))
        yield table.place(number), row | {"answer": row.get("answer", "").split(LIST_SEPARATOR)}


def _question(place: str, row: Mapping[str, Any], image: Path, nodes: list[str] | None) -> Question:
    given = row.get("label" if nodes and "label" in row else "answer")
    answers: list[Any] = given if isinstance(given, list) else [given]
    if any(isinstance(answer, list | dict) for answer in answers):
        raise InputError(f"{place}: an answer must be text, or a list of texts")
    if nodes and "label" in row:
        if not all(isinstance(index, int) for index in answers):
            raise InputError(f"{place}: label must list the numbers of nodes")
        answers = [numbered(nodes, index, f"{place}: node") for index in answers]
    form, base, triple = (row.get(field) for field in ("answertype", "basetype", "triple"))
    tail = _text(triple[-1]) if isinstance(triple, list) and triple else "_"
    return Question(
        image,
        tidy_question(_text(row.get("question")), f"{place}: the question"),
        tuple(filter(None, map(_text, answers))),
        closed=_text(form).lower() == "closed" if form else None,
        knowledge=_text(base).lower() == "kvqa" if base else None,
        given_tail=None if tail in ("_", "ktail", "") else tail,
    )


def _text(cell: Any) -> str:
    return "" if cell is None else unicodedata.normalize("NFC", str(cell)).strip()


def _locate(folder: Path, name: str, place: str) -> Path:
    if not name:
        raise InputError(f"{place}: names no image")
    for inner in _IMAGE_FOLDERS:
        if (path := folder / inner / name.replace("\\", "/")).is_file():
            return path
    raise InputError(f"{place}: the image {name!r} is not in {folder}, nor its imgs or images")


_YES = re.compile("yes|true|是的?|包[含括]|有|存在|可以|能")
_NO = re.compile("no|false|否|不(是|包[含括]|存在|可以|能)|没有")


def polarity(key: Key) -> int:
    """1 for a yes, -1 for a no, and else 0."""
    return len(key) == 1 and bool(_YES.fullmatch(key[0])) - bool(_NO.fullmatch(key[0]))
