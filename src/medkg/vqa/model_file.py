"""Defines what a VQA model's file holds, reads and writes it, and upgrades earlier formats.

This module does not import torch, because `medkg refresh` uses it on every run.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from medkg.database.connection import Database
from medkg.errors import InputError
from medkg.io.model_files import Arrays, ModelFile, model_names
from medkg.vqa.recipe import VqaRecipe
from medkg.vqa.retrieval.entity_vectors import EntityVectors

FORMAT_VERSION = 2  # version 1 lacks the entity vectors

# These names in the code have another key in the file. A dotted name is mapped part by part.
_STORED_KEYS = {
    # Fields of ModelConfig and NetworkSizes
    "multi_answer": "several",
    "visual_entities": "sights",
    "min_image_similarity": "least_familiar",
    "text_width": "word_width",
    # Submodules, parameters and buffers
    "training_features": "summaries",
    "patch_projection": "narrow",
    "global_projection": "summary",
    "text_projection": "words",
    "image_positions": "image_places",
    "text_positions": "word_places",
    "token_types": "word_types",
    "label_to_entity": "links",
    "match_weights": "clue_weights",
    "label_embeddings": "names",
    "appearance": "look",
    "coverage": "cover",
    "presence": "present",
    "in_projection": "project",
    "out_projection": "merge",
    "forward_gru": "onward",
    "backward_gru": "backward",
}
_CODE_NAMES = {key: name for name, key in _STORED_KEYS.items()}


@dataclass(frozen=True)
class NetworkSizes:
    """The network's dimensions that follow from the encoders and the training data."""

    channels: int  # the width of the image backbone's features
    text_width: int  # the width of the text encoder's token vectors
    answers: int  # the number of distinct training answers
    labels: int  # the number of finding labels in the annotations
    visual_entities: int  # the number of entities that an image can show


@dataclass
class ModelConfig:
    """The part of a model that is not a tensor, which its file holds as JSON."""

    recipe: VqaRecipe
    sizes: NetworkSizes
    language: str
    commits: dict[str, str | None]  # the revisions of the "text" encoder and the "backbone"
    answers: list[tuple[str, ...]]  # the distinct training answers, one for each class
    multi_answer: bool  # whether an answer may have several items
    visual_entities: list[str]  # the ids of the entities that an image can show
    trained_images: list[str]  # the content hashes of the training images
    index: str | None  # the vector index that MKGM was trained on, or None without retrieval
    relations: list[str]  # the relations that MKGM predicts
    dimension: int  # the length of the vectors that MKGM predicts
    entities: list[str] = field(default_factory=list)  # the id of each row of `entity_vectors`
    negations: list[str] = field(default_factory=list)  # negated phrases in training questions
    min_image_similarity: float = 0.0  # an image less similar to all training images is refused
    # The slope and the intercept of Platt scaling, which apply to the logit of a probability.
    calibration: list[float] = field(default_factory=lambda: [1.0, 0.0])


def vqa_model_file(home: Path, name: str) -> ModelFile:
    """Return the file of the named model, which need not exist yet."""
    return ModelFile(home, "vqa", name, FORMAT_VERSION, "medkg vqa train DIR")


def write_model(file: ModelFile, arrays: Arrays, config: ModelConfig) -> None:
    """Write a model's state dict and its configuration under their stored keys."""
    description = asdict(config)
    description["sizes"] = _rename(description["sizes"], _STORED_KEYS)
    file.save(_rename(arrays, _STORED_KEYS), _rename(description, _STORED_KEYS))


def read_model(file: ModelFile) -> tuple[Arrays, ModelConfig]:
    """Return a model's state dict and its configuration."""
    arrays, description = file.load()
    return _rename(arrays, _CODE_NAMES), _parse_config(file, description)


def upgrade_models(database: Database) -> None:
    """Copy the entity vectors into every model of format 1, while the graph still has them."""
    home = database.settings.medkg_home
    for name in model_names(home, "vqa"):
        with suppress(InputError):  # a damaged model is reported when it is used
            file = vqa_model_file(home, name)
            config = _parse_config(file, file.description())
            if config.index and not config.entities:
                learned = EntityVectors.from_index(database, config.index, config.dimension)
                if learned.ids:
                    arrays = read_model(file)[0] | {"entity_vectors": learned.vectors}
                    write_model(file, arrays, replace(config, entities=learned.ids))


def _parse_config(file: ModelFile, description: Mapping[str, Any]) -> ModelConfig:
    values = _rename(description, _CODE_NAMES)
    try:
        values["recipe"] = VqaRecipe(**values["recipe"])
        values["sizes"] = NetworkSizes(**_rename(values["sizes"], _CODE_NAMES))
        values["answers"] = list(map(tuple, values["answers"]))
        return ModelConfig(**values)
    except (KeyError, TypeError) as error:
        raise InputError(f"{file.path} is damaged: run `{file.made_by}` again") from error


def _rename(values: Mapping[str, Any], names: Mapping[str, str]) -> dict[str, Any]:
    return {
        ".".join(names.get(part, part) for part in key.split(".")): value
        for key, value in values.items()
    }
