"""This module infers up- and down-regulation by comparing patients' levels with normal ones."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from statistics import median
from typing import NamedTuple

from medkg.graph_schema.relations import Relation
from medkg.ingest.stage import Properties
from medkg.io.text import name_key

MIN_FOLD_CHANGE = 1.5
_NO_DISEASE = {"", "normal", "healthy", "control", "abnormal", "notspecified", "notavailable"}


class _Finding(NamedTuple):
    relation: Relation
    fold: float | None
    evidence: str
    patient: Properties


def infer_regulations(
    concentrations: list[Properties], skipped: Counter[str]
) -> Iterator[tuple[Relation, str, Properties]]:
    """Yield the relation, the disease's name and the evidence for each change in a disease."""
    healthy: dict[tuple[str | None, str], list[Properties]] = defaultdict(list)
    for concentration in concentrations:
        usable = (
            concentration["normal"] and "value" in concentration and "biospecimen" in concentration
        )
        if usable and _condition(concentration) in _NO_DISEASE:
            healthy[concentration["biospecimen"], concentration["unit"]].append(concentration)
    by_biospecimen: dict[tuple[str, str], list[_Finding]] = defaultdict(list)
    for patient in concentrations:
        if patient["normal"] or _condition(patient) in _NO_DISEASE:
            continue
        peers = healthy.get((patient.get("biospecimen"), patient["unit"]), [])
        age = patient.get("age_group")
        normals = [normal for normal in peers if not age or normal.get("age_group", age) == age]
        if not normals:
            skipped["regulations with no comparable normal value"] += 1
        elif finding := _compare(patient, normals):
            by_biospecimen[_condition(patient), patient["biospecimen"]].append(finding)
    edges: dict[tuple[str, Relation], list[_Finding]] = defaultdict(list)
    for (disease, _), findings in by_biospecimen.items():
        if len({finding.relation for finding in findings}) > 1:
            skipped["regulations on which studies disagree"] += 1
        else:
            edges[disease, findings[0].relation] += findings
    for (_, relation), findings in edges.items():
        folds = [finding.fold for finding in findings if finding.fold is not None]
        pubmed_ids = {
            pubmed_id for finding in findings for pubmed_id in finding.patient.get("pubmed_ids", ())
        }
        details = {
            "evidence": [finding.evidence for finding in findings],
            "fold_change": median(folds) if folds else None,
            "pubmed_ids": sorted(pubmed_ids),
        }
        yield relation, findings[0].patient["condition"], details


def _condition(concentration: Properties) -> str:
    return name_key(concentration.get("condition", ""))


def _compare(patient: Properties, normals: list[Properties]) -> _Finding | None:
    """Return a change if the level is 1.5-fold off the normal median and out of normal range."""
    centre = median(normal["value"] for normal in normals)
    normal_high = median(n.get("high", n["value"] + n.get("spread", 0)) for n in normals)
    normal_low = median(n.get("low", n["value"] - n.get("spread", 0)) for n in normals)
    # ">x" can only show a rise, and "<x" only a fall.
    at_least = patient.get("value", patient.get("low", 0))
    at_most = patient.get("value", patient.get("high", math.inf))
    if at_least >= centre * MIN_FOLD_CHANGE and at_least > normal_high:
        relation, level = Relation.UPREGULATED_IN, at_least
    elif at_most <= centre / MIN_FOLD_CHANGE and at_most < normal_low:
        relation, level = Relation.DOWNREGULATED_IN, at_most
    else:
        return None
    evidence = (
        f"{patient['biospecimen']}, {patient.get('age_group', 'any age')}: {patient['reported']} "
        f"against a normal median of {centre:.4g} {patient['unit']} (n={len(normals)})"
    )
    return _Finding(relation, level / centre if centre else None, evidence, patient)
