"""What people and instruments call things: column headings and wells."""

import re
from collections.abc import Iterable, Mapping

import numpy as np

from ..core.text import each, heading

# Headings as `heading` folds them, the preferred first. A new instrument is a few more words here.
COLUMNS = {
    field: words.split()
    for field, words in {
        "cq": "cq ct cp crt cqvalue ctvalue cpvalue cqvalues ctvalues thresholdcycle ctdr ctdrn rawct rawcq",
        # Used only where a file has nothing better.
        "weak_cq": "avgct avgcq ctmean cqmean meanct meancq meancp averagect cycle value",
        "sample": "samplename sample sampleid samples sampleno patient patientid subject subjectid name id",
        "assay": "targetname target assay assayname assayid detector detectorname mirna mirnaname mirnaid microrna "
        "mir gene genename primer primerset marker fammgbname evagreenname",
        "well": "wellposition well pos position chamberid wellid no #",
        "plate": "plate plateid platename run runid session",
        "role": "task content sampletype role type welltype controltype",
        "status": "status",
        "omit": "omit omitted exclude excluded",
        "include": "include",
        "quality": "ampstatus ctcall",
        "standard": "standard",
        "dye": "fluor reporter dye",
        "label": "diagnosis class label group condition disease outcome biologicalsetname biogroupname",
        "replicate": "replicate biologicalreplicate rep",
    }.items()
}
_CLINICAL = re.compile(
    r"(age|sex|gender|bmi|weight|height|stage|grade|rin|batch|plate|run|lane|site|study|cohort|year|date|time|"
    r"timepoint|visit|day|cycle|cycleday|phase|smoker|smoking|packyears|ca125|psa|crp|survival|status|index|row|"
    r"label|class|group|y|outcome|diagnosis|condition|rep|replicate|no|#|id|sum|mean|average|sd|depth|reads|length|"
    r"ageatdiagnosis)(years?|yrs?|y|kg|kgm2|cm|id|no|number|days|months)?"
    r"|(total|libsize|librarysize|unmapped|mapped|nofeature|ambiguous|toolowaqual|notaligned|alignmentnot).*"
    r"|(sample|patient|subject|person|donor)(id|no|number)"
)
_SUMMARIES = dict.fromkeys(["mean", "average", "avg", "median", "total", "sum"], 1) | {
    "sd": 2,
    "stdev": 2,
}


def find_columns(
    header: Iterable[str], named: Mapping[str, str] | None = None
) -> dict[str, int]:
    """The position of each field of ``COLUMNS`` in a header row. ``named`` overrides the known headings."""
    folded, found = [heading(text) for text in header], {}
    given = {field: heading(name) for field, name in (named or {}).items()}
    for field, words in COLUMNS.items():
        for word in (
            [given[field]]
            if field in given
            else [w for w in words if w not in given.values()]
        ):
            if word in folded:
                found[field] = folded.index(word)
                break
    return found


def is_clinical(name: str) -> bool:
    """Whether a heading names a clinical variable, an id or a total."""
    return bool(_CLINICAL.fullmatch(heading(name)))


def is_summary(names: np.ndarray) -> np.ndarray:
    """Which rows hold totals or means. "SD" may be someone's initials, unless there is a row of means too."""
    kinds = each(names, lambda name: _SUMMARIES.get(name.lower().rstrip(":"), 0), int)
    return (kinds > 0) & (kinds == 1).any()


def well_key(well: str) -> str:
    """One key for A1, a1 and A01."""
    return re.sub(r"(?<=[A-Z])0+(?=\d)", "", well.upper())
