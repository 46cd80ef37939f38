"""Locates the file of a VQA model, and upgrades files of earlier formats."""

from contextlib import suppress
from pathlib import Path

from medkg.database.connection import Database
from medkg.errors import InputError
from medkg.io.model_files import ModelFile, model_names
from medkg.vqa.retrieval.entity_vectors import EntityVectors

FORMAT_VERSION = 2  # 1 lacks the entity vectors


def vqa_model_file(home: Path, name: str) -> ModelFile:
    return ModelFile(home, "vqa", name, FORMAT_VERSION, "medkg vqa train DIR")


def upgrade_models(database: Database) -> None:
    """Copy the vectors into the home's models of format 1, before a new generation retires them."""
    home = database.settings.medkg_home
    for name in model_names(home, "vqa"):
        with suppress(InputError):  # whatever uses a damaged model reports it
            file = vqa_model_file(home, name)
            description = file.description()
            if description["index"] and "entities" not in description:
                learned = EntityVectors.of_generation(
                    database, description["index"], description["dimension"]
                )
                if learned.ids:
                    arrays = file.load()[0] | {"entity_vectors": learned.vectors}
                    file.save(arrays, description | {"entities": learned.ids})
