"""A record's concentrations: parsed, in standard units, without damaged values and outliers."""

import hashlib
import math
import re
from collections import Counter, defaultdict
from statistics import median

import orjson

from medkg.ingest.readers.hmdb.elements import Fields
from medkg.ingest.readers.hmdb.quantities import parse_amount, standard_unit
from medkg.ingest.stage import Properties, present

_AGE_GROUP = re.compile("newborn|infant|child|adolescent|adult|elderly")
_FEWEST_TO_JUDGE = 5
_OUTLIER_DEVIATIONS = 3.5 * 1.4826  # robust z-score of 3.5, in median absolute deviations


def read_concentrations(
    record: Fields, molar_mass: float | None, skipped: Counter[str]
) -> list[Properties]:
    found = [
        concentration
        for normal, tag in ((True, "normal_concentrations"), (False, "abnormal_concentrations"))
        for fields in record.groups(tag)
        if (concentration := _read(fields, normal, molar_mass, skipped))
    ]
    if not found:
        return []
    outliers = _outliers(found)
    skipped["concentrations that are outliers"] += len(outliers)
    kept = [concentration for i, concentration in enumerate(found) if i not in outliers]
    # A key made from the content lets a reload tell which concentrations it already has.
    repeats: Counter[str] = Counter()
    for concentration in kept:
        digest = hashlib.sha256(orjson.dumps(concentration)).hexdigest()[:16]
        concentration["key"] = f"{digest}-{repeats[digest]}"
        repeats[digest] += 1
    return kept


def _read(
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
        return present(
            {
                **numbers,
                "unit": standard[0],
                "reported": f"{text} {unit}",
                "normal": normal,
                "biospecimen": fields.text("biospecimen"),
                "condition": fields.text("subject_condition"),
                "age_group": age and age[0],
                "sex": sex if sex in ("male", "female", "both") else None,
                "pubmed_ids": fields.below("references", "pubmed_id"),
            }
        )
    return None


def _outliers(concentrations: list[Properties]) -> set[int]:
    """Normal values far from their peers, and at least tenfold off: mostly slips of the unit.

    Patients' values are never outliers, as inborn errors raise some a thousandfold.
    """
    groups: dict[tuple[str | None, ...], dict[int, float]] = defaultdict(dict)
    for i, found in enumerate(concentrations):
        if found["normal"] and found.get("value"):
            peers = (found.get("biospecimen"), found["unit"], found.get("age_group"))
            groups[peers][i] = math.log10(found["value"])
    outliers: set[int] = set()
    for logs in groups.values():
        if len(logs) >= _FEWEST_TO_JUDGE:
            centre = median(logs.values())
            limit = max(1, _OUTLIER_DEVIATIONS * median(abs(x - centre) for x in logs.values()))
            outliers.update(i for i, x in logs.items() if abs(x - centre) > limit)
    return outliers
