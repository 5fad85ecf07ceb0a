"""What people and instruments call things: column headings, assays and wells."""

import re
from collections.abc import Callable, Iterable, Mapping

import numpy as np
import pandas as pd

from ..errors import InputError, listing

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
_SUMMARIES = dict.fromkeys(["mean", "average", "avg", "median", "total", "sum"], 1) | {"sd": 2, "stdev": 2}
_SMALL_RNA = re.compile(
    r"([a-z]{3,4}[-_. ]?)?(mirplus|mir|let|lin|mimat)[-_. ]?[a-z]{0,4}-?\d|(mamm|rn)?u\d|snor[da]|rnu", re.I
)


def heading(text: str) -> str:
    """Fold a heading to its letters and digits. Some instruments write Ct with a Cyrillic т."""
    return re.sub(r"[\W_]", "", text.casefold().replace("т", "t")) or text


def find_columns(header: Iterable[str], named: Mapping[str, str] | None = None) -> dict[str, int]:
    """The position of each field of ``COLUMNS`` in a header row. ``named`` overrides the known headings."""
    folded, found = [heading(text) for text in header], {}
    given = {field: heading(name) for field, name in (named or {}).items()}
    for field, words in COLUMNS.items():
        for word in [given[field]] if field in given else [w for w in words if w not in given.values()]:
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


def is_small_rna(name: str) -> bool:
    return bool(_SMALL_RNA.match(name))


def is_spike_in(name: str) -> bool:
    return assay_key(name).startswith(("unisp", "celmir", "athmir", "spike"))


def assay_key(name: str) -> str:
    """One key for miR-205, miR205 and hsa-miR-205. The arms -3p and -5p, and other species, stay apart."""
    key = re.sub(r"^(hsa|has)[-_. ]?(?=mir|let)|[-_]\d{6,7}(_mir)?$|[ _]snrna$", "", name.strip().casefold())
    return re.sub(r"(?<!\d)-|-(?!\d)", "", re.sub(r"[-‐‑–−_.\s]+", "-", key))


def without_arm(key: str) -> str:
    return re.sub(r"-?[35]p$", "", key)


def find_assay(name: str, assays: Iterable[str], where: str) -> str:
    """The assay that ``name`` means. An arm is never guessed."""
    known, key = list(assays), assay_key(name)
    if name in known:
        return name
    if matches := [assay for assay in known if assay_key(assay) == key]:
        return matches[0]
    near = [assay for assay in known if without_arm(assay_key(assay)) == without_arm(key)]
    hint = f' If {near[0]} is the same assay, pass --alias "{near[0]}={name}".' if near else ""
    raise InputError(f'{where} has no assay "{name}". It has {listing(dict.fromkeys(near + known))}.{hint}')


def well_key(well: str) -> str:
    """One key for A1, a1 and A01."""
    return re.sub(r"(?<=[A-Z])0+(?=\d)", "", well.upper())


def each(values: Iterable[str], function: Callable[[str], object], dtype: type = object) -> np.ndarray:
    """Apply a function once per distinct value of a long column."""
    column = np.asarray(values, object)
    changes = np.r_[True, column[1:] != column[:-1]][: len(column)]  # replicates come in runs, so hash one of each
    codes, uniques = pd.factorize(column[changes])
    return np.array(list(map(function, uniques)), dtype)[codes[changes.cumsum() - 1]]


def first_spelling(values: Iterable[str], key: Callable[[str], str] = str.casefold) -> np.ndarray:
    """Rewrite names that share a key as the first of them."""
    seen: dict[str, str] = {}
    return each(values, lambda name: seen.setdefault(key(name), name))
