"""Reads the training and validation splits of a dataset, and encodes their images."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor

from medkg.errors import InputError
from medkg.progress import Progress
from medkg.vqa.recipe import VqaRecipe
from medkg.vqa.text_encoder import CachedTextEncoder
from medkg.vqa.visual.data.annotations import Findings, read_findings
from medkg.vqa.visual.data.batching import unique_with_inverse
from medkg.vqa.visual.data.image_features import Backbone
from medkg.vqa.visual.data.questions import AnswerKey, Question, has_split, read_questions

_VALIDATION_FRACTION = 0.1  # this share of the images is held out if there is no validation file


@dataclass(frozen=True)
class Splits:
    """A dataset's training and validation questions in one language, each with an answer."""

    folder: Path
    language: str
    training: list[Question]
    validation: list[Question]


@dataclass(frozen=True)
class EncodedSplit:
    """The questions of one split, with the backbone's features of their images."""

    questions: list[Question]
    image_paths: list[Path]  # the distinct images
    image_indices: list[int]  # the index of each question's image
    features: Tensor  # [images, views, tokens, channels]


@dataclass(frozen=True)
class EncodedDataset:
    """Everything that training needs from a dataset, with the encoders that read it."""

    language: str
    training: EncodedSplit
    validation: EncodedSplit
    findings: Findings  # the annotations of the training images
    answers: dict[AnswerKey, tuple[str, ...]]  # each training answer, in its commonest spelling
    text_encoder: CachedTextEncoder
    text_width: int  # the width of the text encoder's token vectors
    backbone: Backbone

    @property
    def multi_answer(self) -> bool:
        """Tell whether any training answer has several items."""
        return any(len(key) > 1 for key in self.answers)


def read_splits(folder: Path, language: str) -> Splits:
    """Read the answered questions, and hold out some images if there is no validation file."""
    training = [q for q in read_questions(folder, "train", language) if q.answers]
    if has_split(folder, "validate"):
        validation = [q for q in read_questions(folder, "validate", language) if q.answers]
    else:
        paths = sorted({question.image for question in training})
        held_out = set(random.Random(0).sample(paths, math.ceil(_VALIDATION_FRACTION * len(paths))))
        validation = [question for question in training if question.image in held_out]
        training = [question for question in training if question.image not in held_out]
    if len(training) < 2 or not validation:
        raise InputError(
            f"{folder}: too few questions have an `answer`: training takes two, and validation "
            "one on another image"
        )
    return Splits(folder, language, training, validation)


def encode_dataset(
    splits: Splits, recipe: VqaRecipe, home: Path, device: torch.device, progress: Progress
) -> EncodedDataset:
    """Load the recipe's encoders, encode every image, and read the training annotations."""
    text_encoder = CachedTextEncoder(str(recipe.text_encoder), device)
    backbone = Backbone(recipe.backbone, device)
    text_width = text_encoder.token_vectors([splits.training[0].text])[0].shape[1]
    training = encode_split(splits.training, backbone, recipe.views, home, progress)
    validation = encode_split(splits.validation, backbone, 1, home, progress)
    patch_grid = math.isqrt(backbone.shape[0] - 1)
    annotated_paths = training.image_paths if recipe.findings else []
    return EncodedDataset(
        language=splits.language,
        training=training,
        validation=validation,
        findings=read_findings(splits.folder, annotated_paths, recipe.views, patch_grid),
        answers=_distinct_answers(splits.training),
        text_encoder=text_encoder,
        text_width=text_width,
        backbone=backbone,
    )


def encode_split(
    questions: list[Question], backbone: Backbone, views: int, home: Path, progress: Progress
) -> EncodedSplit:
    """Encode that many views of each distinct image of the questions."""
    paths, indices = unique_with_inverse([question.image for question in questions])
    features = backbone.encode_views(paths, views, home, progress)
    return EncodedSplit(questions, paths, indices, features)


def _distinct_answers(questions: Sequence[Question]) -> dict[AnswerKey, tuple[str, ...]]:
    spellings: dict[AnswerKey, Counter[tuple[str, ...]]] = defaultdict(Counter)
    for question in questions:
        spellings[question.key][question.answers] += 1
    return {key: spellings[key].most_common(1)[0][0] for key in sorted(spellings)}
