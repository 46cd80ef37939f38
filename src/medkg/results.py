"""What the longer calls return."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

NOT_CLINICAL = "For research, not clinical use."


@dataclass
class LoadReport:
    """`added`, `changed` and `removed` count entities, facts and concentrations.

    `skipped` counts what was read but left out, by reason.
    """

    sources: list[str] = field(default_factory=list)
    records: int = 0
    added: Counter[str] = field(default_factory=Counter)
    changed: Counter[str] = field(default_factory=Counter)
    removed: Counter[str] = field(default_factory=Counter)
    skipped: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)  # choices made in reading, to be checked
    method: str = "bolt"
    seconds: dict[str, float] = field(default_factory=dict)

    def drop_zeros(self) -> None:
        for counts in (self.added, self.changed, self.removed, self.skipped):
            counts += Counter()


@dataclass(frozen=True)
class EmbedReport:
    """`metrics` are filtered, on the gate set; a graph too small to have one has none."""

    space: str
    run: str
    model: str
    device: str
    entities: int
    facts: int
    held_out_facts: int
    mrr: float | None
    metrics: dict[str, float]
    modalities: dict[str, int]  # entities that carry each
    unreadable: dict[str, int]  # entities whose content could not be encoded, such as a bad SMILES
    capped_entities: int  # hubs of which `around` followed only some neighbours
    steps: int
    seconds: dict[str, float]


@dataclass(frozen=True)
class Evaluation:
    """Filtered metrics of the test split. `head`, `tail`, `cold` and `relations` hold their own."""

    model: str
    mrr: float
    mean_rank: float
    hits_at_1: float
    hits_at_3: float
    hits_at_5: float
    hits_at_10: float
    queries: int
    head: dict[str, float]
    tail: dict[str, float]
    cold: dict[str, float] | None
    relations: dict[str, dict[str, float]]
    unseen_triples: int  # ranked like the rest, though training never saw one of their parts
    leaked_triples: int  # in the training split too: as they are, reversed, or in a twin relation
    reversed_triples: int  # of those, the ones that it has in reverse
    modalities: list[str]
    device: str
    steps: int
    encode_seconds: float
    train_seconds: float
    rank_seconds: float


@dataclass(frozen=True)
class Fact:
    """`head` and `tail` are names."""

    head_id: str
    head: str
    relation: str
    tail_id: str
    tail: str


@dataclass(frozen=True)
class Answer:
    """Where there is none, `answer` is None and `reason` says why."""

    answer: str | None = None
    items: list[str] = field(default_factory=list)  # the parts of an answer that has several
    confidence: float = 0.0
    alternatives: list[dict[str, Any]] = field(default_factory=list)  # `answer` and `confidence`
    facts: list[Fact] = field(default_factory=list)
    more_facts: int = 0  # that answer it too, and are left out
    reason: str | None = None
    model: str | None = None


@dataclass(frozen=True)
class VqaEvaluation:
    """Shares from 0 to 1, or None where no question is of that kind."""

    model: str
    questions: int
    accuracy: float | None
    open: float | None
    closed: float | None
    knowledge: float | None
    precision: float | None  # of a question's answers, averaged over the questions
    recall: float | None
    f1: float | None
    question_only: float | None  # the accuracy of looking the wording up, with no picture
    calibration_error: float | None
    unanswered: int
    seen_images: int  # that the model was trained on


@dataclass(frozen=True)
class VqaTraining:
    model: str
    language: str
    retrieval: str  # "none" too where the graph had no facts to retrieve
    device: str
    questions: int
    images: int
    steps: int
    validation: VqaEvaluation
    seconds: dict[str, float]
    previous_model: str | None = None  # the name under which the model that it replaced is kept


@dataclass(frozen=True)
class SpaceRefresh:
    """`mrr` and `previous_mrr` are on the held-out facts that both runs have."""

    space: str
    outcome: str  # unchanged, updated, retrained, rejected or failed
    run: str  # that is served now
    reason: str | None = None  # for all but the first two outcomes
    changes: dict[str, int] = field(default_factory=dict)
    mrr: float | None = None
    previous_mrr: float | None = None
    drift: float | None = None


@dataclass(frozen=True)
class RefreshReport:
    outcome: str  # the worst of the spaces'
    spaces: list[SpaceRefresh]
    reason: str | None = None  # why a scheduled refresh was "locked" out, or "failed" as a whole


@dataclass(frozen=True)
class BackupReport:
    path: Path
    graph: bool  # False with a server of the user's own
    runs: int
    images: int
    models: int
