"""Runs `medkg vqa evaluate`, in which the model sees only each question's text and image."""

from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa

from medkg.database.connection import Database
from medkg.errors import InputError
from medkg.io.images import content_hash
from medkg.io.tables import check_table_path, write_table
from medkg.progress import Progress
from medkg.results import Answer, VqaEvaluation
from medkg.vqa.retrieval.retriever import fact_text
from medkg.vqa.visual.data.dataset import encode_split
from medkg.vqa.visual.data.questions import Question, has_split, read_questions
from medkg.vqa.visual.metrics import score
from medkg.vqa.visual.model import VqaModel


def evaluate(
    database: Database,
    model: VqaModel,
    folder: Path,
    split: str,
    predictions: Path | None,
    progress: Progress,
) -> VqaEvaluation:
    """Score the model on a split, and write its answers to `predictions` if that is given.

    It reads only questions in the model's language, because SLAKE's languages share their images.
    """
    if split not in ("test", "validate"):
        raise InputError(f"unknown split {split!r}: use test or validate")
    if predictions:
        check_table_path(predictions)
    language, home = model.config.language, database.settings.medkg_home
    questions = read_questions(folder, split, language)
    training = read_questions(folder, "train", language) if has_split(folder, "train") else []
    encoded = encode_split(questions, model.backbone, 1, home, progress)
    texts = [question.text for question in questions]
    answers = model.answer(database, encoded.features[:, 0], encoded.image_indices, texts, progress)
    if predictions:
        table = _predictions_table(questions, answers)
        write_table(predictions, table.schema, [table], header=True)
    seen_images = len({*map(content_hash, encoded.image_paths)} & {*model.config.trained_images})
    return score(model.name, questions, answers, training, seen_images)


def _predictions_table(questions: Sequence[Question], answers: Sequence[Answer]) -> pa.Table:
    return pa.Table.from_pylist(
        [
            {
                "image": str(question.image),
                "question": question.text,
                "answer": ", ".join(question.answers),
                "prediction": answer.answer or "",
                "correct": question.is_answered_by(answer.items) if question.answers else None,
                "confidence": round(answer.confidence, 4),
                "facts": "; ".join(map(fact_text, answer.facts)),
            }
            for question, answer in zip(questions, answers, strict=True)
        ]
    )
