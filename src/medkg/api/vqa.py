"""Provides `kg.vqa`, which answers questions and trains the models for it."""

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
    from medkg.vqa.text.answering import TextAnswerer
    from medkg.vqa.visual.model import VqaModel


class Vqa(Group):
    """The methods for question answering, on an image or on the graph alone.

    Trained models have names. The one called `default` is used unless another is named.
    """

    def __init__(self, database: Database, progress: Progress) -> None:
        super().__init__(database, progress)
        self._models: dict[tuple[str, str], tuple[object, VqaModel]] = {}
        self._text_answerer: TextAnswerer | None = None
        self._loading = threading.Lock()

    def models(self) -> list[str]:
        """List the trained models in the home.

        Returns:
            The names of the models, sorted.
        """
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
        """Train a model on a dataset's training split, and calibrate it on the validation split.

        If the recipe's retrieval space does not exist yet, this first loads the dataset's own
        graph, where it has one that is not loaded, and publishes the space.

        Args:
            folder: The folder of SLAKE, of P-VQA, or of `train` and `validate` files (JSON or
                CSV) with the fields `image`, `question` and `answer`. Without a validation file,
                a tenth of the training images is held out.
            name: The name to save the model under. A model of that name is kept as `NAME.1`,
                `NAME.2` and so on. None means `default`, or `experiment` if `default` exists and
                the recipe or the language is not the default one.
            language: The language of the questions to train on: `en` or `zh`.
            recipe: The training settings, or the name of a preset: `default` or `paper`.
            seed: The seed of the random numbers.
            time_limit: The most seconds to spend training the retriever and the network. Encoding
                images and embedding the graph are not counted. None sets no limit.
            device: The device to train on: `auto`, `cpu`, `cuda` or `cuda:N`.

        Returns:
            The model's name, its scores on the validation split, and the time of each step.
        """
        settings, options = preset(VQA_RECIPES, recipe), RunOptions(seed, time_limit, device)
        if name is None:
            is_default = settings == VqaRecipe() and language == "en"
            name = "default" if is_default or not self._file("default").stamp else "experiment"
        file = self._file(name)
        from medkg.vqa.train import train

        return train(
            self._database, Path(folder), file, language, settings, options, self._progress
        )

    def evaluate(
        self,
        folder: str | PathLike[str],
        *,
        name: str = "default",
        split: str = "test",
        predictions: str | PathLike[str] | None = None,
        device: str = "auto",
    ) -> VqaEvaluation:
        """Score a model by exact match, on the questions in the language that it was trained in.

        Args:
            folder: The dataset's folder, in a layout that `train` accepts.
            name: The name of the model.
            split: The split to score: `test` or `validate`.
            predictions: A .tsv or .parquet file to write each question's predicted answer to.
            device: The device to run on: `auto`, `cpu`, `cuda` or `cuda:N`.

        Returns:
            The accuracy overall and by type of question, with other metrics and a baseline.
        """
        from medkg.vqa.visual.evaluation import evaluate

        model, path = self._model(name, device), Path(predictions) if predictions else None
        return evaluate(self._database, model, Path(folder), split, path, self._progress)

    def ask(
        self, question: str, image: str | PathLike[str] | None = None, *, name: str | None = None
    ) -> Answer:
        """Answer a question on an image, or with no image from the whole graph.

        Args:
            question: The question. With no image, it must name one entity and ask about one
                relation, as in "What are the symptoms of pneumonia?".
            image: A JPEG, PNG or DICOM file. A question on an image needs a trained model.
            name: The name of the model, or None for `default`. A question with no image needs no
                model, but uses the retriever of one that exists.

        Returns:
            The answer with its confidence, alternatives and supporting facts, or the reason why
            there is no answer.
        """
        from medkg.vqa.visual.data.questions import normalize_question

        question = normalize_question(question)
        if image is None:
            return self._ask_graph(question, name)
        from medkg.vqa.visual.data.image_features import read_pixels

        pixels, model = read_pixels(Path(image)), self._model(name or "default")
        (answer,) = model.answer(
            self._database, model.backbone.features(pixels[None]), [0], [question]
        )
        return answer

    def _ask_graph(self, question: str, name: str | None) -> Answer:
        from medkg.vqa.text.answering import TextAnswerer

        with self._loading:
            self._text_answerer = answerer = self._text_answerer or TextAnswerer(self._database)
        name = name or ("default" if self._file("default").stamp else None)
        model, retriever = self._model(name) if name else None, None
        with suppress(NotFoundError):  # if its vectors are gone, names are still found by text
            retriever = model.retriever(self._database) if model else None
        return answerer.answer(question, retriever, name if retriever else None)

    def _file(self, name: str) -> ModelFile:
        return vqa_model_file(self._database.settings.medkg_home, name)

    def _model(self, name: str, device: str = "auto") -> VqaModel:
        from medkg.embeddings.devices import choose_device
        from medkg.vqa.visual.model import VqaModel

        file, key = self._file(name), (name, device)
        with self._loading:
            if key not in self._models or self._models[key][0] != file.stamp:
                self._models[key] = file.stamp, VqaModel.load(file, choose_device(device))
            return self._models[key][1]
