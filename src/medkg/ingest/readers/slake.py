"""This module reads SLAKE's two knowledge graphs, and its training images with their findings."""

import re
from collections import defaultdict
from pathlib import Path

from pydantic import BaseModel

from medkg.database.connection import Database
from medkg.errors import InputError
from medkg.graph_schema.identifiers import entity_id, relation_type
from medkg.graph_schema.kinds import Kind
from medkg.graph_schema.relations import Relation
from medkg.ingest.stage import NO_RECORD, Stage
from medkg.io.json_files import read_json
from medkg.io.text import name_key
from medkg.io.triple_files import read_triples

LANGUAGES = ("en", "zh")
_FILES = {"disease.csv": Kind.DISEASE, "organ.csv": Kind.ORGAN, "organ_rel.csv": Kind.ORGAN}
# An attribute's spellings in both languages become one relation. Unlisted ones keep their names.
_SPELLINGS = {
    "alias": "别称|其他名称",
    "cause": "病因",
    "characteristic": "特点|特性",
    "classification": "分类",
    "color": "colour|颜色",
    "component": "组成|组成部分",
    "definition": "定义",
    "description": "描述",
    "diameter": "直径",
    "effect": "作用",
    "function": "功能|生理机能",
    "infectivity": "传染性",
    "length": "long|长|长度|长约",
    "location": "发病部位",
    "nature": "性质",
    "pinyin": "拼音",
    "position": "位置",
    "prevention": "预防",
    "route of transmission": "传播途径",
    "shape": "形状|形态|外形",
    "size": "大小",
    "susceptible population": "frequent population|多发群体|多发人群|易发人群",
    "symptom": "主要症状",
    "texture": "质地",
    "treatment": "therapeutic method|治疗方法",
    "weight": "重量",
}
_ATTRIBUTES = {other: name for name, others in _SPELLINGS.items() for other in others.split("|")}
_POINTS_AT_ORGAN = (Relation.HAS_LOCATION, Relation.BELONGS_TO)

_Fact = tuple[str, str, str]


class _Question(BaseModel):
    img_name: str
    q_lang: str


def check_language(database: Database, language: str, replace: bool) -> None:
    """Refuse an unknown language, or one other than that of the images already loaded.

    One language's training images are the other's test images, so a graph holds only one set.
    """
    if language not in LANGUAGES:
        raise InputError(f"unknown language {language!r}: use en or zh")
    query = (
        "MATCH (n:Image {record_source: 'slake'}) WHERE n.language <> $language RETURN 1 LIMIT 1"
    )
    if not replace and database.read(query, language=language):
        raise InputError(
            "the graph holds the other language's training images, and the splits overlap: "
            "pass --replace to swap them"
        )


def read_slake(stage: Stage, folder: Path, language: str) -> None:
    """Stage both knowledge graphs of a SLAKE folder, and one language's training images."""
    for name, kind in _FILES.items():
        english, chinese = (
            _read_facts(folder / "KG" / f"en_{name}"),
            _read_facts(folder / "KG" / name),
        )
        _stage_facts(stage, kind, english, "en")
        _stage_facts(stage, kind, chinese, "zh")
        _link_translations(stage, kind, english, chinese)
    _stage_images(stage, folder, language)


def _read_facts(path: Path) -> list[_Fact]:
    triples = read_triples(path, head_words=("disease", "organ", "entity"))
    heads, attributes, values = (triples[role].to_pylist() for role in ("head", "relation", "tail"))
    return list(zip(heads, map(_relation, attributes), values, strict=True))


def _relation(attribute: str) -> str:
    attribute = attribute.lower()
    if attribute in ("belong to", "属于"):
        return Relation.BELONGS_TO
    return relation_type(f"has {_ATTRIBUTES.get(attribute, attribute)}")


def _stage_facts(stage: Stage, kind: Kind, facts: list[_Fact], language: str) -> None:
    by_head: dict[str, dict[tuple[str, str], None]] = defaultdict(dict)
    for head, relation, value in facts:
        by_head[head][relation, value] = None
    stage.skipped["repeated rows"] += len(facts) - sum(map(len, by_head.values()))
    for head, pairs in by_head.items():
        values = dict(reversed(pairs.keys()))
        description = values.get("HAS_DESCRIPTION") or values.get("HAS_DEFINITION")
        aliases = re.split("[,\uff0c\u3001]", values.get("HAS_ALIAS", ""))
        entity = stage.add_concept(kind, head, language=language)
        properties = {
            "id": stage.ids.texts[entity],
            "name": head,
            "text": description and f"{head}: {description}",
            "synonyms": list(filter(None, map(str.strip, aliases))),
        }
        stage.add_record(kind, properties)
        for relation, value in pairs:
            # A list stays one value, as it is one answer.
            if relation in _POINTS_AT_ORGAN:
                tail = stage.add_concept(Kind.ORGAN, value, language=language)
            else:
                tail = stage.add_concept(Kind.VALUE, value, text=value, language=language)
            stage.add_facts(NO_RECORD, entity, relation, [tail])


def _link_translations(
    stage: Stage, kind: Kind, english: list[_Fact], chinese: list[_Fact]
) -> None:
    """Link the names in two files that translate each other, as equal relation columns show."""
    if [fact[1] for fact in english] != [fact[1] for fact in chinese]:
        return
    for (head, relation, value), (chinese_head, _, chinese_value) in zip(
        english, chinese, strict=True
    ):
        pairs = [(kind, chinese_head, head)]
        if relation in _POINTS_AT_ORGAN:
            pairs.append((Kind.ORGAN, chinese_value, value))
        for pair_kind, *names in pairs:
            first, second = (stage.ids[entity_id(pair_kind, name_key(name))] for name in names)
            if first != second:
                stage.add_facts(NO_RECORD, first, Relation.THE_SAME_AS, [second])


def _stage_images(stage: Stage, folder: Path, language: str) -> None:
    """Stage the training images and their findings, but no questions or answers."""
    path = folder / "train.json"
    names = {q.img_name for q in read_json(path, list[_Question]) if q.q_lang.lower() == language}
    if not names:
        raise InputError(f"{path}: holds no questions with q_lang {language!r}")
    for name in sorted(names):
        image_path = folder / "imgs" / name
        if Path(name).is_absolute() or ".." in Path(name).parts:
            raise InputError(f"{path}: img_name {name!r} points outside the imgs folder")
        title = name.removesuffix("/source.jpg")
        image_id = entity_id(Kind.IMAGE, f"slake/{title}")
        properties = {"name": title, "image": stage.add_image(image_path), "language": language}
        stage.add_record(Kind.IMAGE, {"id": image_id, **properties})
        boxes = image_path.with_name("detection.json")
        for box in read_json(boxes, list[dict[str, object]]) if boxes.exists() else []:
            for label in filter(None, map(str.strip, box)):
                finding = stage.add_concept(Kind.FINDING, label, text=label)
                stage.add_facts(NO_RECORD, stage.ids[image_id], Relation.HAS_FINDING, [finding])
                organ = entity_id(Kind.ORGAN, name_key(re.sub("^(Left|Right) ", "", label)))
                if label.startswith(("Left ", "Right ")) and organ in stage.ids:
                    stage.add_facts(NO_RECORD, finding, Relation.HAS_LOCATION, [stage.ids[organ]])
