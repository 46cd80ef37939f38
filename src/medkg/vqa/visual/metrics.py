"""Scoring answers by exact match, after trimming and lower-casing."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean

from medkg.results import Answer, VqaEvaluation
from medkg.vqa.visual.data.questions import Key, Question, answer_key, polarity

_BINS = 10


def score(
    model: str,
    questions: Sequence[Question],
    answers: Sequence[Answer],
    training: Sequence[Question] = (),
    seen_images: int = 0,
) -> VqaEvaluation:
    """A question with no gold answer is not scored. `training` gives the question-only baseline."""
    pairs = [(q, a) for q, a in zip(questions, answers, strict=True) if q.answers]
    right = [question.is_answered_by(answer.items) for question, answer in pairs]
    closed = [bool(polarity(q.key)) if q.closed is None else q.closed for q, _ in pairs]
    shared = [len({*answer_key(answer.items)} & {*q.key}) for q, answer in pairs]
    precisions = [n / max(len(a.items), 1) for n, (_, a) in zip(shared, pairs, strict=True)]
    recalls = [n / len(q.key) for n, (q, _) in zip(shared, pairs, strict=True)]
    misfit = [0.0] * _BINS
    for (_, answer), hit in zip(pairs, right, strict=True):
        misfit[min(int(answer.confidence * _BINS), _BINS - 1)] += answer.confidence - hit
    return VqaEvaluation(
        model=model,
        questions=len(questions),
        accuracy=_mean(right),
        open=_mean([hit for hit, shut in zip(right, closed, strict=True) if not shut]),
        closed=_mean([hit for hit, shut in zip(right, closed, strict=True) if shut]),
        knowledge=_mean([hit for hit, (q, _) in zip(right, pairs, strict=True) if q.knowledge]),
        precision=_mean(precisions),
        recall=_mean(recalls),
        f1=_mean([2 * p * r / (p + r or 1) for p, r in zip(precisions, recalls, strict=True)]),
        question_only=_question_only(training, [q for q, _ in pairs]) if training else None,
        calibration_error=sum(map(abs, misfit)) / len(pairs) if pairs else None,
        unanswered=sum(answer.answer is None for answer in answers),
        seen_images=seen_images,
    )


def _mean(values: Sequence[float]) -> float | None:
    return fmean(values) if values else None


def _question_only(training: Sequence[Question], questions: Sequence[Question]) -> float | None:
    """The accuracy of each wording's commonest training answer, or else the commonest of all."""
    overall = Counter(question.key for question in training)
    by_text: dict[str, Counter[Key]] = defaultdict(Counter)
    for question in training:
        by_text[question.text.lower()][question.key] += 1
    return _mean(
        [by_text.get(q.text.lower(), overall).most_common(1)[0][0] == q.key for q in questions]
    )
