"""Calibrates a trained model's confidence, and its refusal of unusual images."""

import torch
from torch import Tensor

from medkg.database.connection import Database
from medkg.prediction.calibration import fit_calibration
from medkg.progress import Progress
from medkg.results import Answer
from medkg.vqa.visual.data.dataset import EncodedSplit
from medkg.vqa.visual.model import VqaModel, logit

_SIMILARITY_MARGIN = 0.15


def calibrate(
    database: Database, model: VqaModel, validation: EncodedSplit, progress: Progress
) -> list[Answer]:
    """Set the model's Platt scaling and its image threshold from the validation split.

    It returns the answers that the model gave to that split before it was calibrated.
    """
    questions, features = validation.questions, validation.features[:, 0]
    texts = [question.text for question in questions]
    answers = model.answer(database, features, validation.image_indices, texts, progress)
    curve = fit_calibration(
        [logit(answer.confidence) for answer in answers],
        [q.is_answered_by(answer.items) for q, answer in zip(questions, answers, strict=True)],
        slope_bounds=(0.05, 5),
        intercept_bounds=(-10, 10),
        penalty=1,
    )
    model.config.calibration = [curve.slope, curve.intercept]
    model.config.min_image_similarity = _similarity_threshold(model, features)
    return answers


def _similarity_threshold(model: VqaModel, validation_features: Tensor) -> float:
    """Return a value below nearly every image's similarity to its nearest training image."""
    training = model.training_features
    leave_one_out = (training @ training.T).fill_diagonal_(0).amax(1)
    similarities = torch.cat([model.image_similarity(validation_features), leave_one_out])
    return float(similarities.quantile(0.005)) - _SIMILARITY_MARGIN
