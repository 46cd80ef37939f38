"""Telling what a column holds from its name. AGE and ALT are synonyms of compounds too."""

import re
from collections.abc import Sequence

from medkg.errors import InputError
from medkg.io.text import name_key

_SAMPLE = re.compile(r"(sample|specimen)s?(id|name|no|code)?")
_SUBJECT = re.compile(r"(subject|patient|participant|individual|donor)(id|name|no|code)?")
_LEVEL = re.compile(r".*(value|level|conc|intensity|area|abundance|amount|result).*")
_TESTS = re.compile(
    r"alt|ast|alp|alkp|ggt|got|gpt|[td]bil|v?ldlc?|hdlc?|tg|tc|crp|hscrp|hba1c|e?gfr|bun|ldh|ck|inr"
    r"|wbc|rbc|plt|hb|hgb|alb|albumin|insulin|homa(ir)?|psa|cea|afp|tsh|triglycerides?|[sd]bp|fbg|fpg"
)
_DESCRIPTIONS = re.compile(
    r"age|sex|gender|bmi|weight|height|waist|race|ethnicity|alcohol|smoking|smoker|diet|stage|grade"
    r"|site|center|centre|batch|plate|run|order|time|day|date|year|visit|dose|score|nas|map|id|no"
    r"|class|group|label|type|status|diagnosis|mz|rt|mass|retentiontime|cas|pubchem|lod|loq|qc"
    r"|total|sum|mean|average|median|units?"
)
# Measured on a panel as often as in a clinic.
_EITHER = re.compile(r"glucose|(total)?cholesterol|creatinine|(total)?bilirubin|urea|uricacid|iron")


def _stem(name: str) -> str:
    """Without a unit in brackets."""
    return name_key(re.sub(r"\s*[(\[][^()\[\]:]*[)\]]$", "", name))


def is_clinical(name: str) -> bool:
    return any(kind.fullmatch(_stem(name)) for kind in (_TESTS, _DESCRIPTIONS, _SUBJECT))


def clinical_columns(names: Sequence[str]) -> set[str]:
    """Glucose and its like are clinical beside a clinical test, or between clinical columns."""
    clinical = {name for name in names if is_clinical(name)}
    others = [(i, name) for i, name in enumerate(names) if not _EITHER.fullmatch(_stem(name))]
    for place in set(range(len(names))) - dict(others).keys():
        before = [name for i, name in others if i < place][-1:]
        beside = before + [name for i, name in others if i > place][:1]
        tested = any(_TESTS.fullmatch(_stem(name)) for name in beside)
        if tested or (len(beside) == 2 and clinical.issuperset(beside)):
            clinical.add(names[place])
    return clinical


def find_column(names: Sequence[str], wanted: str) -> str | None:
    """By its exact name, or else in any case and punctuation."""
    alike = [name for name in names if name_key(name) == name_key(wanted)]
    return wanted if wanted in names else alike[0] if len(alike) == 1 else None


def sample_column(names: Sequence[str], given: str | None) -> str | None:
    found = find_column(names, given) if given else None
    return found or next((name for name in names if _SAMPLE.fullmatch(name_key(name))), None)


def subject_column(names: Sequence[str]) -> str | None:
    return next((name for name in names if _SUBJECT.fullmatch(name_key(name))), None)


def level_column(names: Sequence[str], place: object) -> str:
    """Among the numeric columns of a long table that vary within a sample and a compound."""
    chosen = names if len(names) == 1 else [n for n in names if _LEVEL.fullmatch(name_key(n))]
    if len(chosen) != 1:
        raise InputError(
            f"{place}: it is a long table, and its levels could be in "
            f"{' or '.join(names) or 'no column'}: call that column `value`"
        )
    return chosen[0]
