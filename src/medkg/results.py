"""This module defines the result classes that the public API returns."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

NOT_CLINICAL = "For research, not clinical use."


@dataclass
class LoadReport:
    """A load report says what loading a dataset changed in the graph.

    Attributes:
        sources: The names of the sources that were loaded.
        records: The number of records that were read, such as HMDB's metabolites or the rows of an
            entities table.
        added: The number of things added, keyed by what they are, such as "entities", "facts" or
            "concentrations".
        changed: The number of things changed, keyed in the same way.
        removed: The number of things removed, keyed in the same way.
        skipped: The number of things that were read but left out, keyed by the reason.
        notes: Messages about choices that medkg made while reading, for the user to check.
        method: How the data was written: "bolt" for transactions, or "importer" for Neo4j's bulk
            importer.
        seconds: The time that each step took.
    """

    sources: list[str] = field(default_factory=list)
    records: int = 0
    added: Counter[str] = field(default_factory=Counter)
    changed: Counter[str] = field(default_factory=Counter)
    removed: Counter[str] = field(default_factory=Counter)
    skipped: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    method: str = "bolt"
    seconds: dict[str, float] = field(default_factory=dict)

    def drop_zeros(self) -> None:
        """Remove the entries whose count is zero."""
        for counts in (self.added, self.changed, self.removed, self.skipped):
            counts += Counter()


@dataclass(frozen=True)
class EmbedReport:
    """An embed report describes a training run that was published as an embedding space.

    Attributes:
        space: The name of the embedding space.
        run: The id of the training run.
        model: The name of the embedding model.
        device: The torch device that the model was trained on.
        entities: The number of entities that were embedded.
        facts: The number of facts in the part of the graph that was embedded.
        held_out_facts: The number of those facts that were kept out of training for evaluation.
        mrr: The filtered mean reciprocal rank of the held-out facts. It is None if the graph is too
            small to hold any out.
        metrics: The filtered ranking metrics of the held-out facts, such as "hits_at_1". It is
            empty if there are no such facts.
        modalities: The number of entities that have each modality, such as "smiles".
        unreadable: The number of entities, for each modality, whose content could not be encoded,
            such as an invalid SMILES string.
        capped_entities: The number of hubs of which `around` followed only some neighbours.
        steps: The number of optimizer steps.
        seconds: The time that each stage took: "pull", "encode", "train" and "publish".
    """

    space: str
    run: str
    model: str
    device: str
    entities: int
    facts: int
    held_out_facts: int
    mrr: float | None
    metrics: dict[str, float]
    modalities: dict[str, int]
    unreadable: dict[str, int]
    capped_entities: int
    steps: int
    seconds: dict[str, float]


@dataclass(frozen=True)
class Evaluation:
    """An evaluation holds a model's filtered link-prediction metrics on a test split.

    Each test triple is ranked twice, once for its head and once for its tail. The dictionaries
    `head`, `tail` and `cold` have the same keys as the fields from `mrr` to `queries`.

    Attributes:
        model: The name of the embedding model.
        mrr: The mean reciprocal rank of the correct entity.
        mean_rank: The mean rank of the correct entity, where 1 is the best.
        hits_at_1: The fraction of queries whose correct entity is ranked first.
        hits_at_3: The fraction of queries whose correct entity is in the top 3.
        hits_at_5: The fraction of queries whose correct entity is in the top 5.
        hits_at_10: The fraction of queries whose correct entity is in the top 10.
        queries: The number of ranking queries, which is two for each test triple.
        head: The metrics of head prediction alone.
        tail: The metrics of tail prediction alone.
        cold: The metrics of tail prediction on the cold-start split, whose heads occur in no other
            split. It is None if the dataset has no such split.
        relations: The metrics of each relation, keyed by its name.
        unseen_triples: The number of test triples with an entity or a relation that training never
            saw. They are ranked like the others.
        leaked_triples: The number of test triples that the training split gives away, because it
            has the same triple, its entities in reverse, or a near-duplicate relation between them.
        reversed_triples: The number of leaked triples whose entities the training split has in
            reverse.
        modalities: The modalities that the model used, such as "smiles" and "text".
        device: The torch device that the model was trained on.
        steps: The number of optimizer steps.
        encode_seconds: The time spent encoding the entities' contents.
        train_seconds: The time spent training.
        rank_seconds: The time spent ranking the test triples.
    """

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
    unseen_triples: int
    leaked_triples: int
    reversed_triples: int
    modalities: list[str]
    device: str
    steps: int
    encode_seconds: float
    train_seconds: float
    rank_seconds: float


@dataclass(frozen=True)
class Fact:
    """A fact is one relationship between two entities of the graph.

    Attributes:
        head_id: The id of the entity that the relationship starts at.
        head: The name of that entity.
        relation: The relationship's type, such as "HAS_PATHWAY".
        tail_id: The id of the entity that the relationship ends at.
        tail: The name of that entity.
    """

    head_id: str
    head: str
    relation: str
    tail_id: str
    tail: str


@dataclass(frozen=True)
class Answer:
    """An answer is the reply to one question, with its confidence and its supporting facts.

    Attributes:
        answer: The answer as text, or None if the question could not be answered.
        items: The parts of the answer, such as each disease in a list of diseases.
        confidence: The estimated probability that the answer is right, from 0 to 1.
        alternatives: The next most likely answers, each a dictionary with the keys "answer" and
            "confidence".
        facts: The facts of the graph that support the answer.
        more_facts: The number of further supporting facts that are left out of `facts`.
        reason: Why the question could not be answered, or None if it was answered.
        model: The name of the VQA model that was used, or None if no model was used.
    """

    answer: str | None = None
    items: list[str] = field(default_factory=list)
    confidence: float = 0.0
    alternatives: list[dict[str, Any]] = field(default_factory=list)
    facts: list[Fact] = field(default_factory=list)
    more_facts: int = 0
    reason: str | None = None
    model: str | None = None


@dataclass(frozen=True)
class VqaEvaluation:
    """A VQA evaluation holds a model's scores on a set of questions about images.

    Answers are compared by exact match. Each score is from 0 to 1, or None if no question of its
    kind has a reference answer.

    Attributes:
        model: The name of the VQA model.
        questions: The number of questions asked.
        accuracy: The accuracy on all questions.
        open: The accuracy on open-ended questions.
        closed: The accuracy on closed-ended questions, such as those answered by yes or no.
        knowledge: The accuracy on questions that need the knowledge graph.
        precision: The fraction of an answer's items that are right, averaged over the questions.
        recall: The fraction of the reference items that an answer has, averaged over the questions.
        f1: The F1 score of an answer's items, averaged over the questions.
        question_only: The accuracy of a baseline that ignores the image and gives the most common
            training answer to the same question. It is None without training questions.
        calibration_error: The expected calibration error of the confidences, over ten bins.
        unanswered: The number of questions to which the model gave no answer.
        seen_images: The number of evaluated images that the model was also trained on.
    """

    model: str
    questions: int
    accuracy: float | None
    open: float | None
    closed: float | None
    knowledge: float | None
    precision: float | None
    recall: float | None
    f1: float | None
    question_only: float | None
    calibration_error: float | None
    unanswered: int
    seen_images: int


@dataclass(frozen=True)
class VqaTraining:
    """A VQA training report describes a model that was trained and saved.

    Attributes:
        model: The name under which the model is saved.
        language: The language of the training questions.
        retrieval: How the model uses the graph: "grounded", "text" or "none", as in `VqaRecipe`. It
            is also "none" if the graph had no facts to retrieve.
        device: The torch device that the model was trained on.
        questions: The number of training questions.
        images: The number of training images.
        steps: The number of optimizer steps.
        validation: The model's scores on the validation questions, measured before calibration.
        seconds: The time that each stage took.
        previous_model: The name under which the replaced model is kept, or None if no model had
            this name before.
    """

    model: str
    language: str
    retrieval: str
    device: str
    questions: int
    images: int
    steps: int
    validation: VqaEvaluation
    seconds: dict[str, float]
    previous_model: str | None = None


@dataclass(frozen=True)
class SpaceRefresh:
    """A space refresh says what a refresh did to one embedding space.

    Attributes:
        space: The name of the embedding space.
        outcome: One of "unchanged", "updated" (in place), "retrained" (in full), "rejected" (the
            new run scored worse, and was not published) and "failed".
        run: The id of the run that the space serves now.
        reason: Why the space was retrained, or why the run was rejected or failed. It is None for
            the other outcomes.
        changes: The numbers of "new_entities", "deleted_entities", "changed_entities", "new_facts"
            and "deleted_facts" since the previous run. It is empty if the space was unchanged or
            the refresh failed.
        mrr: The new run's mean reciprocal rank on the held-out facts that both runs share, or None
            if the runs were not compared.
        previous_mrr: The previous run's mean reciprocal rank on the same facts.
        drift: The mean cosine distance between the entities' old and new vectors, or None if it was
            not measured.
    """

    space: str
    outcome: str
    run: str
    reason: str | None = None
    changes: dict[str, int] = field(default_factory=dict)
    mrr: float | None = None
    previous_mrr: float | None = None
    drift: float | None = None


@dataclass(frozen=True)
class RefreshReport:
    """A refresh report says what one refresh did to all the spaces that it covered.

    Attributes:
        outcome: The worst outcome among the spaces. From worst to best, they are "failed",
            "rejected", "retrained", "updated" and "unchanged". A scheduled refresh gives "locked"
            if another job was writing to the graph.
        spaces: The result for each space.
        reason: Why a scheduled refresh was locked out or failed as a whole, and otherwise None.
    """

    outcome: str
    spaces: list[SpaceRefresh]
    reason: str | None = None


@dataclass(frozen=True)
class BackupReport:
    """A backup report says what a backup wrote, or what a restore read.

    Attributes:
        path: The backup's zip file.
        graph: Whether the graph was included. It never is with a server of the user's own.
        runs: The number of embedding runs.
        images: The number of images.
        models: The number of VQA and cohort models.
    """

    path: Path
    graph: bool
    runs: int
    images: int
    models: int
