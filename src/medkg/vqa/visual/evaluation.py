"""`medkg vqa evaluate`. The model is given each question's text and picture, and nothing else."""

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
from medkg.vqa.visual.data.questions import Question, read_questions, split_file
from medkg.vqa.visual.metrics import score
from medkg.vqa.visual.model import Model, distinct


def evaluate(
    database: Database,
    model: Model,
    folder: Path,
    split: str,
    predictions: Path | None,
    progress: Progress,
) -> VqaEvaluation:
    """Always in the model's own language, as SLAKE's two languages share their images."""
    if split not in ("test", "validate"):
        raise InputError(f"unknown split {split!r}: use test or validate")
    if predictions:
        check_table_path(predictions)
    language, home = model.card.language, database.settings.medkg_home
    questions = read_questions(folder, split, language)
    training = read_questions(folder, "train", language) if split_file(folder, "train") else []
    paths, pictures = distinct([question.image for question in questions])
    features = model.backbone.views(paths, 1, home, progress)[:, 0]
    answers = model.answer(database, features, pictures, [q.text for q in questions], progress)
    if predictions:
        table = _table(questions, answers)
        write_table(predictions, table.schema, [table], header=True)
    seen = len({*map(content_hash, paths)} & {*model.card.trained_images})
    return score(model.name, questions, answers, training, seen)


def _table(questions: Sequence[Question], answers: Sequence[Answer]) -> pa.Table:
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
