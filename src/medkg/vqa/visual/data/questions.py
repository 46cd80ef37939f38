"""Reads questions from SLAKE, P-VQA, or any JSON or CSV file of images, questions and answers."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from medkg.errors import InputError
from medkg.ingest.readers.pvqa import numbered, read_nodes
from medkg.io.json_files import read_json
from medkg.io.split_files import find_split_file
from medkg.io.tables import LIST_SEPARATOR, read_table
from medkg.io.text import name_key

MAX_QUESTION_CHARACTERS = 1000
_SUFFIXES = (".json", ".csv", ".tsv")
_IMAGE_FIELDS = ("image", "imgname", "imagepath", "imagename")
_IMAGE_FOLDERS = ("imgs", "", "images")

AnswerKey = tuple[str, ...]  # two answers are equal if their keys are


@dataclass(frozen=True)
class Question:
    """A question on an image, with any gold labels that its dataset gives.

    The fields from `answers` on are used to train and to score, and are never a model's input.
    """

    image: Path
    text: str
    answers: tuple[str, ...] = ()
    closed: bool | None = None  # whether it is closed-ended, or None if that is not given
    knowledge: bool | None = None  # whether it needs the graph, or None if that is not given
    stated_tail: str | None = None  # the tail of the fact, if the question asks for its head

    @property
    def key(self) -> AnswerKey:
        return answer_key(self.answers)

    def is_answered_by(self, items: Iterable[str]) -> bool:
        """Tell whether the items are exactly the gold answer, in any order and case."""
        return answer_key(items) == self.key


def answer_key(answers: Iterable[str]) -> AnswerKey:
    """Return the distinct items of an answer, trimmed, lower-cased and sorted."""
    return tuple(sorted({answer.strip().lower() for answer in answers}))


def normalize_question(text: str, place: str = "the question") -> str:
    """Normalise Unicode and spaces. An empty or overlong text is an error that names `place`."""
    normalized = " ".join(unicodedata.normalize("NFKC", text).split())
    if not any(map(str.isalnum, normalized)):
        raise InputError(f"{place} is empty")
    if len(normalized) > MAX_QUESTION_CHARACTERS:
        raise InputError(f"{place} is over the limit of {MAX_QUESTION_CHARACTERS:,} characters")
    return normalized.encode(errors="replace").decode()


def has_split(folder: Path, split: str) -> bool:
    """Tell whether the folder has a file of questions for the split."""
    return find_split_file(folder, split, _SUFFIXES) is not None


def read_questions(folder: Path, split: str, language: str) -> list[Question]:
    """Read a split's questions, except for rows whose `q_lang` names another language."""
    path = find_split_file(folder, split, _SUFFIXES)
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
            images[name] = _find_image(folder, name, place)
        questions.append(_question(place, row, images[name], nodes))
    if not questions:
        raise InputError(f"{path}: holds no questions in the language {language!r}")
    return questions


def _rows(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield each row's location for error messages, and its cells by normalised field name."""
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
    cell = row.get("label" if nodes and "label" in row else "answer")
    answers: list[Any] = cell if isinstance(cell, list) else [cell]
    if any(isinstance(answer, list | dict) for answer in answers):
        raise InputError(f"{place}: an answer must be text, or a list of texts")
    if nodes and "label" in row:
        if not all(isinstance(index, int) for index in answers):
            raise InputError(f"{place}: label must list the numbers of nodes")
        answers = [numbered(nodes, index, f"{place}: node") for index in answers]
    answer_type, base_type, triple = (
        row.get(field) for field in ("answertype", "basetype", "triple")
    )
    tail = _text(triple[-1]) if isinstance(triple, list) and triple else "_"
    return Question(
        image,
        normalize_question(_text(row.get("question")), f"{place}: the question"),
        tuple(filter(None, map(_text, answers))),
        closed=_text(answer_type).lower() == "closed" if answer_type else None,
        knowledge=_text(base_type).lower() == "kvqa" if base_type else None,
        stated_tail=None if tail in ("_", "ktail", "") else tail,
    )


def _text(cell: Any) -> str:
    return "" if cell is None else unicodedata.normalize("NFC", str(cell)).strip()


def _find_image(folder: Path, name: str, place: str) -> Path:
    if not name:
        raise InputError(f"{place}: names no image")
    for subfolder in _IMAGE_FOLDERS:
        if (path := folder / subfolder / name.replace("\\", "/")).is_file():
            return path
    raise InputError(f"{place}: the image {name!r} is not in {folder}, nor its imgs or images")


_YES = re.compile("yes|true|是的?|包[含括]|有|存在|可以|能")
_NO = re.compile("no|false|否|不(是|包[含括]|存在|可以|能)|没有")


def polarity(key: AnswerKey) -> int:
    """Return 1 if the answer is a yes, -1 if it is a no, and 0 otherwise."""
    return len(key) == 1 and bool(_YES.fullmatch(key[0])) - bool(_NO.fullmatch(key[0]))
