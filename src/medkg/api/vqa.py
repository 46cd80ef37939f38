"""`kg.vqa`."""

from __future__ import annotations

import threading
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from medkg.api.groups import Group
from medkg.database.connection import Database
from medkg.embeddings.recipe import RunOptions
from medkg.errors import NotFoundError
from medkg.io.model_files import ModelFile, model_names
from medkg.options import preset
from medkg.progress import Progress
from medkg.results import Answer, VqaEvaluation, VqaTraining
from medkg.vqa.model_file import vqa_model_file
from medkg.vqa.recipe import VQA_RECIPES, VqaRecipe

if TYPE_CHECKING:
    from medkg.vqa.text.answering import TextAnswers
    from medkg.vqa.visual.model import Model


class Vqa(Group):
    """Models have names. The one called `default` is served unless another is named."""

    def __init__(self, database: Database, progress: Progress) -> None:
        super().__init__(database, progress)
        self._models: dict[tuple[str, str], tuple[object, Model]] = {}
        self._text: TextAnswers | None = None
        self._loading = threading.Lock()

    def models(self) -> list[str]:
        return model_names(self._database.settings.medkg_home, "vqa")

    def train(
        self,
        folder: str | PathLike[str],
        *,
        name: str | None = None,
        language: str = "en",
        recipe: str | VqaRecipe = "default",
        seed: int = 42,
        time_limit: float | None = None,
        device: str = "auto",
    ) -> VqaTraining:
        """Train on the folder's `train` split, and calibrate on its `validate` split.

        With no `name`, the model becomes `default`; but if that exists and this one is an
        experiment, in another recipe or language, it is called `experiment`.
        """
        chosen, options = preset(VQA_RECIPES, recipe), RunOptions(seed, time_limit, device)
        if name is None:
            usual = chosen == VqaRecipe() and language == "en"
            name = "default" if usual or not self._file("default").stamp else "experiment"
        file = self._file(name)
        from medkg.vqa.visual.training.stages import train

        return train(self._database, Path(folder), file, language, chosen, options, self._progress)

    def evaluate(
        self,
        folder: str | PathLike[str],
        *,
        name: str = "default",
        split: str = "test",
        predictions: str | PathLike[str] | None = None,
        device: str = "auto",
    ) -> VqaEvaluation:
        """Score a split. `predictions` names a .tsv or .parquet file for each question's answer."""
        from medkg.vqa.visual.evaluation import evaluate

        model, path = self._model(name, device), Path(predictions) if predictions else None
        return evaluate(self._database, model, Path(folder), split, path, self._progress)

    def ask(
        self, question: str, image: str | PathLike[str] | None = None, *, name: str | None = None
    ) -> Answer:
        """With no image, it answers from the whole graph, and needs no model."""
        from medkg.vqa.visual.data.questions import tidy_question

        question = tidy_question(question)
        if image is None:
            return self._ask_graph(question, name)
        from medkg.vqa.visual.data.image_features import read_pixels

        pixels, model = read_pixels(Path(image)), self._model(name or "default")
        (answer,) = model.answer(
            self._database, model.backbone.features(pixels[None]), [0], [question]
        )
        return answer

    def _ask_graph(self, question: str, name: str | None) -> Answer:
        from medkg.vqa.text.answering import TextAnswers

        with self._loading:
            self._text = text = self._text or TextAnswers(self._database)
        name = name or ("default" if self._file("default").stamp else None)
        model, retriever = self._model(name) if name else None, None
        with suppress(NotFoundError):  # its vectors are gone, and names are found without them
            retriever = model.retriever(self._database) if model else None
        return text.answer(question, retriever, name if retriever else None)

    def _file(self, name: str) -> ModelFile:
        return vqa_model_file(self._database.settings.medkg_home, name)

    def _model(self, name: str, device: str = "auto") -> Model:
        from medkg.embeddings.devices import choose_device
        from medkg.vqa.visual.model import Model

        file, key = self._file(name), (name, device)
        with self._loading:
            if key not in self._models or self._models[key][0] != file.stamp:
                self._models[key] = file.stamp, Model.load(file, choose_device(device))
            return self._models[key][1]
