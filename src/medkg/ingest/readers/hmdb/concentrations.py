"""This module reads the concentrations of a metabolite record."""

import hashlib
import math
import re
from collections import Counter, defaultdict
from statistics import median

import orjson

from medkg.ingest.readers.hmdb.elements import Fields
from medkg.ingest.readers.hmdb.quantities import parse_amount, standard_unit
from medkg.ingest.stage import Properties, without_empty_values

_AGE_GROUP = re.compile("newborn|infant|child|adolescent|adult|elderly")
_MIN_GROUP_SIZE = 5
_OUTLIER_DEVIATIONS = 3.5 * 1.4826  # robust z-score of 3.5, in median absolute deviations


def read_concentrations(
    record: Fields, molar_mass: float | None, skipped: Counter[str]
) -> list[Properties]:
    """Return a record's concentrations in standard units, without damaged values and outliers.

    Those that are left out are counted in `skipped`.
    """
    parsed = [
        concentration
        for normal, tag in ((True, "normal_concentrations"), (False, "abnormal_concentrations"))
        for fields in record.groups(tag)
        if (concentration := _read_concentration(fields, normal, molar_mass, skipped))
    ]
    if not parsed:
        return []
    outliers = _outliers(parsed)
    skipped["concentrations that are outliers"] += len(outliers)
    kept = [concentration for i, concentration in enumerate(parsed) if i not in outliers]
    # A key made from the content lets a reload tell which concentrations it already has.
    repeats: Counter[str] = Counter()
    for concentration in kept:
        digest = hashlib.sha256(orjson.dumps(concentration)).hexdigest()[:16]
        concentration["key"] = f"{digest}-{repeats[digest]}"
        repeats[digest] += 1
    return kept


def _read_concentration(
    fields: Fields, normal: bool, molar_mass: float | None, skipped: Counter[str]
) -> Properties | None:
    text, unit = fields.text("concentration_value"), fields.text("concentration_units")
    if not text:
        skipped["concentrations with no value"] += 1
    elif (amount := parse_amount(text)) is None:
        skipped["concentrations with a damaged value"] += 1
    elif (standard := standard_unit(unit, molar_mass)) is None:
        skipped["concentrations in a unit that cannot be converted"] += 1
    else:
        age = _AGE_GROUP.match(fields.text("subject_age").lower())
        sex = fields.text("subject_sex").lower()
        numbers = {name: x * standard[1] for name, x in amount._asdict().items() if x is not None}
        return without_empty_values(
            {
                **numbers,
                "unit": standard[0],
                "reported": f"{text} {unit}",
                "normal": normal,
                "biospecimen": fields.text("biospecimen"),
                "condition": fields.text("subject_condition"),
                "age_group": age and age[0],
                "sex": sex if sex in ("male", "female", "both") else None,
                "pubmed_ids": fields.descendant_texts("references", "pubmed_id"),
            }
        )
    return None


def _outliers(concentrations: list[Properties]) -> set[int]:
    """Find normal values that are outliers and at least tenfold off, mostly from a wrong unit.

    Patients' values are never outliers, as inborn errors raise some a thousandfold.
    """
    groups: dict[tuple[str | None, ...], dict[int, float]] = defaultdict(dict)
    for i, concentration in enumerate(concentrations):
        if concentration["normal"] and concentration.get("value"):
            group = (
                concentration.get("biospecimen"),
                concentration["unit"],
                concentration.get("age_group"),
            )
            groups[group][i] = math.log10(concentration["value"])
    outliers: set[int] = set()
    for logs in groups.values():
        if len(logs) >= _MIN_GROUP_SIZE:
            centre = median(logs.values())
            limit = max(1, _OUTLIER_DEVIATIONS * median(abs(x - centre) for x in logs.values()))
            outliers.update(i for i, x in logs.items() if abs(x - centre) > limit)
    return outliers
