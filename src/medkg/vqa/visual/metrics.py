"""Scores answers by exact match, after trimming and lower-casing."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean

from medkg.results import Answer, VqaEvaluation
from medkg.vqa.visual.data.questions import AnswerKey, Question, answer_key, polarity

_CALIBRATION_BINS = 10


def score(
    model: str,
    questions: Sequence[Question],
    answers: Sequence[Answer],
    training: Sequence[Question] = (),
    seen_images: int = 0,
) -> VqaEvaluation:
    """Score the questions that have a gold answer. `training` gives the question-only baseline."""
    pairs = [(q, a) for q, a in zip(questions, answers, strict=True) if q.answers]
    correct = [question.is_answered_by(answer.items) for question, answer in pairs]
    closed = [bool(polarity(q.key)) if q.closed is None else q.closed for q, _ in pairs]
    overlaps = [len({*answer_key(answer.items)} & {*q.key}) for q, answer in pairs]
    precisions = [n / max(len(a.items), 1) for n, (_, a) in zip(overlaps, pairs, strict=True)]
    recalls = [n / len(q.key) for n, (q, _) in zip(overlaps, pairs, strict=True)]
    confidence_gaps = [0.0] * _CALIBRATION_BINS
    for (_, answer), hit in zip(pairs, correct, strict=True):
        confidence_gaps[min(int(answer.confidence * _CALIBRATION_BINS), _CALIBRATION_BINS - 1)] += (
            answer.confidence - hit
        )
    return VqaEvaluation(
        model=model,
        questions=len(questions),
        accuracy=_mean(correct),
        open=_mean([hit for hit, is_closed in zip(correct, closed, strict=True) if not is_closed]),
        closed=_mean([hit for hit, is_closed in zip(correct, closed, strict=True) if is_closed]),
        knowledge=_mean([hit for hit, (q, _) in zip(correct, pairs, strict=True) if q.knowledge]),
        precision=_mean(precisions),
        recall=_mean(recalls),
        f1=_mean([2 * p * r / (p + r or 1) for p, r in zip(precisions, recalls, strict=True)]),
        question_only=_question_only(training, [q for q, _ in pairs]) if training else None,
        calibration_error=sum(map(abs, confidence_gaps)) / len(pairs) if pairs else None,
        unanswered=sum(answer.answer is None for answer in answers),
        seen_images=seen_images,
    )


def _mean(values: Sequence[float]) -> float | None:
    return fmean(values) if values else None


def _question_only(training: Sequence[Question], questions: Sequence[Question]) -> float | None:
    """Return the accuracy of giving each text its commonest training answer, with no image."""
    overall = Counter(question.key for question in training)
    by_text: dict[str, Counter[AnswerKey]] = defaultdict(Counter)
    for question in training:
        by_text[question.text.lower()][question.key] += 1
    return _mean(
        [by_text.get(q.text.lower(), overall).most_common(1)[0][0] == q.key for q in questions]
    )
