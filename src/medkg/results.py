"""What the longer calls return."""

from collections import Counter
from dataclasses import dataclass, field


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
    leaked_triples: int  # in the training split too
    modalities: list[str]
    device: str
    steps: int
    encode_seconds: float
    train_seconds: float
    rank_seconds: float
