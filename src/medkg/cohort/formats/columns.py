"""Tells what a column holds from its name.

Clinical columns must be recognised first, as names such as AGE and ALT are also synonyms of
compounds.
"""

import re
from collections.abc import Sequence

from medkg.errors import InputError
from medkg.io.text import name_key

_SAMPLE = re.compile(r"(sample|specimen)s?(id|name|no|code)?")
_SUBJECT = re.compile(r"(subject|patient|participant|individual|donor)(id|name|no|code)?")
_LEVEL = re.compile(r".*(value|level|conc|intensity|area|abundance|amount|result).*")
_CLINICAL_TESTS = re.compile(
    r"alt|ast|alp|alkp|ggt|got|gpt|[td]bil|v?ldlc?|hdlc?|tg|tc|crp|hscrp|hba1c|e?gfr|bun|ldh|ck|inr"
    r"|wbc|rbc|plt|hb|hgb|alb|albumin|insulin|homa(ir)?|psa|cea|afp|tsh|triglycerides?|[sd]bp|fbg|fpg"
)
_METADATA = re.compile(
    r"age|sex|gender|bmi|weight|height|waist|race|ethnicity|alcohol|smoking|smoker|diet|stage|grade"
    r"|site|center|centre|batch|plate|run|order|time|day|date|year|visit|dose|score|nas|map|id|no"
    r"|class|group|label|type|status|diagnosis|mz|rt|mass|retentiontime|cas|pubchem|lod|loq|qc"
    r"|total|sum|mean|average|median|units?"
)
# These are as common in a metabolomics panel as among routine clinical tests.
_CLINICAL_OR_METABOLITE = re.compile(
    r"glucose|(total)?cholesterol|creatinine|(total)?bilirubin|urea|uricacid|iron"
)


def _key_without_unit(name: str) -> str:
    """Return the normalised name, without a trailing unit in brackets."""
    return name_key(re.sub(r"\s*[(\[][^()\[\]:]*[)\]]$", "", name))


def is_clinical(name: str) -> bool:
    """Tell whether a name is that of a clinical test or other metadata, such as age."""
    return any(
        pattern.fullmatch(_key_without_unit(name))
        for pattern in (_CLINICAL_TESTS, _METADATA, _SUBJECT)
    )


def clinical_columns(names: Sequence[str]) -> set[str]:
    """Return the names of the columns that hold clinical tests or other metadata.

    A name such as glucose counts only next to a clinical test, or between two clinical columns.
    """
    clinical = {name for name in names if is_clinical(name)}
    others = [
        (i, name)
        for i, name in enumerate(names)
        if not _CLINICAL_OR_METABOLITE.fullmatch(_key_without_unit(name))
    ]
    for position in set(range(len(names))) - dict(others).keys():
        before = [name for i, name in others if i < position][-1:]
        neighbours = before + [name for i, name in others if i > position][:1]
        next_to_test = any(
            _CLINICAL_TESTS.fullmatch(_key_without_unit(name)) for name in neighbours
        )
        if next_to_test or (len(neighbours) == 2 and clinical.issuperset(neighbours)):
            clinical.add(names[position])
    return clinical


def find_column(names: Sequence[str], wanted: str) -> str | None:
    """Return the column called `wanted`, or the only one that differs in case or punctuation."""
    similar = [name for name in names if name_key(name) == name_key(wanted)]
    return wanted if wanted in names else similar[0] if len(similar) == 1 else None


def sample_column(names: Sequence[str], given: str | None) -> str | None:
    """Return the column of sample names: the given one, or else one with a name like `sample`."""
    found = find_column(names, given) if given else None
    return found or next((name for name in names if _SAMPLE.fullmatch(name_key(name))), None)


def subject_column(names: Sequence[str]) -> str | None:
    """Return the first column with a name like `subject` or `patient`, if there is one."""
    return next((name for name in names if _SUBJECT.fullmatch(name_key(name))), None)


def level_column(names: Sequence[str], path: object) -> str:
    """Choose the column of levels among the candidates in a long table."""
    chosen = names if len(names) == 1 else [n for n in names if _LEVEL.fullmatch(name_key(n))]
    if len(chosen) != 1:
        raise InputError(
            f"{path}: it is a long table, and its levels could be in "
            f"{' or '.join(names) or 'no column'}: call that column `value`"
        )
    return chosen[0]
