"""Runs the steps of `medkg vqa train`, from a dataset's folder to a saved model."""

import math
from dataclasses import replace
from pathlib import Path

import torch

from medkg.database.connection import Database
from medkg.embeddings.devices import choose_device, repeatable, seeded
from medkg.embeddings.recipe import RunOptions
from medkg.errors import InputError
from medkg.io.model_files import ModelFile
from medkg.progress import Progress, timed
from medkg.results import VqaTraining
from medkg.vqa.recipe import ENGLISH_BERT, TEXT_ENCODERS, VqaRecipe
from medkg.vqa.retrieval.space import (
    find_retrieval_space,
    load_dataset_graph,
    publish_retrieval_space,
)
from medkg.vqa.visual.data.dataset import encode_dataset, read_splits
from medkg.vqa.visual.metrics import score
from medkg.vqa.visual.training.calibration import calibrate
from medkg.vqa.visual.training.stages import build_model, train_network, train_retriever

_SECONDS_PER_VIEW = 30  # a time limit allows one view of each image for this many seconds


def train(
    database: Database,
    folder: Path,
    file: ModelFile,
    language: str,
    recipe: VqaRecipe,
    options: RunOptions,
    progress: Progress,
) -> VqaTraining:
    """Train a model on the dataset in `folder`, and save it to `file`."""
    recipe = _complete_recipe(recipe, language, options.time_limit)
    device = choose_device(options.device)
    seconds: dict[str, float] = {}

    # The whole dataset is read before the first write, so that bad input changes nothing.
    splits = read_splits(folder, language)
    with timed(seconds, "encode"):
        dataset = encode_dataset(splits, recipe, file.home, device, progress)

    with timed(seconds, "space"):
        space = None
        if recipe.retrieval != "none":
            space = find_retrieval_space(database, recipe.space, folder)
            if space is None:
                sources = load_dataset_graph(database, folder, language, progress)
                space = publish_retrieval_space(database, recipe.space, sources, options, progress)

    with seeded(options.seed, device), repeatable(device), torch.enable_grad():
        with timed(seconds, "retriever"):
            retriever = None
            if space:
                retriever = train_retriever(database, space, dataset, options, progress)
        model = build_model(file.name, recipe, dataset, retriever, device)
        with timed(seconds, "train"):
            steps = train_network(database, model, dataset, retriever, options, progress)

    with timed(seconds, "calibrate"):
        validation_answers = calibrate(database, model, dataset.validation, progress)

    previous_model = file.keep_copy()
    model.save(file)
    return VqaTraining(
        model=file.name,
        language=language,
        retrieval=model.config.recipe.retrieval,
        device=str(device),
        questions=len(splits.training),
        images=len(dataset.training.image_paths),
        steps=steps,
        validation=score(file.name, splits.validation, validation_answers),
        seconds=seconds,
        previous_model=previous_model,
    )


def _complete_recipe(recipe: VqaRecipe, language: str, time_limit: float | None) -> VqaRecipe:
    """Choose the language's text encoder, and drop the views that a short run would not use."""
    if language not in TEXT_ENCODERS:
        raise InputError(f"unknown language {language!r}: use {' or '.join(TEXT_ENCODERS)}")
    if language != "en" and recipe.text_encoder == ENGLISH_BERT:
        raise InputError(f"{ENGLISH_BERT} reads only English: give a --text-encoder for {language}")
    recipe = replace(recipe, text_encoder=recipe.text_encoder or TEXT_ENCODERS[language])
    if time_limit:
        recipe = replace(recipe, views=min(recipe.views, math.ceil(time_limit / _SECONDS_PER_VIEW)))
    return recipe
