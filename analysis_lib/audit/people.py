"""People, not rows: visits, lanes and replicates, from the sheet, names and values."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from .. import progress
from ..core import Design, Scale
from ..core.finding import Finding, FindingKind, Severity
from ..core.sheet import column
from ..errors import counted, listing, option
from . import likeness
from .checks import Check, Outcome
from .columns import is_technical, technical_columns
from .levels import log2_levels

THREAT = "Replicates counted as people"
CONFIRMED = 1e-4  # the p-value at which the values confirm a guess from names
FEWEST_A_BATCH = 4  # on average; the mean of fewer samples is mostly their own
NAMES_TRIED = 1_000  # a pattern that these first names do not show is not tried on all
MOST_A_PERSON = 12  # on average; larger groups are classes, sites or plates

# What only a repeat of one person is called. It must follow a name with a number in
# it: "case_rep1" and "case_rep2" are two people.
_REPEAT = re.compile(
    r"(?<=\d)([a-z]?)(?:_S\d+)?[\W_]+(?:L00\d|(?:lane|(?:tech(?:nical)?[\W_]?)?"
    r"rep(?:licate)?|tech|dup(?:licate)?|visit|timepoint|aliquot)[\W_]?(?:\d+|[a-d]))"
    r"(?![a-z\d]).*",
    re.IGNORECASE,
)
_HANDLING = re.compile(r"[\W_](batch|run|plate)[\W_]?\d+", re.IGNORECASE)
# What may be the part of a name that tells a person's samples apart.
_MAYBE_REPEAT = tuple(
    re.compile(pattern)
    for pattern in (
        r"(?<=[^\W_])[\W_]+[^\W_]+\W*$",  # the last word: P01_v2, P01 (2)
        r"(?<=\d)(?:[A-Za-z]+\d*)$",  # letters after the number: P01b, P01v2
        r"(?<=\d)[\W_].*",  # all after the first number: P01_T2_S17
        r"^[^\W_]+[\W_]+",  # the first word: T2_P01
    )
)

GROUPED = FindingKind(
    "replicates_grouped",
    Severity.WARNING,
    "By {evidence}, some samples are from one person: {groups}. They are kept "
    "together, and count once. If that is wrong, name the column of people with "
    "{--group}.",
)
IN_BOTH_CLASSES = FindingKind(
    "replicates_in_both_classes",
    Severity.WARNING,
    "These samples are as alike as replicates, but have different labels: {groups}. "
    "Check them for a mix-up.",
)
NOT_GROUPED = FindingKind(
    "replicates_not_grouped",
    Severity.STOP,
    "Replicates count as people: by {evidence}, the {samples:,} samples are from "
    "{people:#person/people}. Leave out {--group none}.",
)


def find_people(
    values: pd.DataFrame, scale: Scale, design: Design, *, regroup: bool = True
) -> tuple[Design, Check]:
    """The design with every sample's person, and the check that says how.

    Without ``regroup`` the design stays as it is, and replicates are a stop.
    """
    progress.step("looking for replicates")
    points = likeness.profiles(log2_levels(values.loc[design.samples], scale))
    points = _less_batch_means(points, design)
    person = design.person_number
    evidence: list[str] = []
    if design.person is None:
        person, evidence = _from_names_and_sheet(points, design)
    findings: list[Finding] = []
    pairs = likeness.replicate_pairs(points, design.y)
    pairs = pairs[person[pairs[:, 0]] != person[pairs[:, 1]]]
    if len(pairs):
        person = _joined(person, pairs)
        evidence.append("their values")
        mixed = pairs[design.y[pairs[:, 0]] != design.y[pairs[:, 1]]]
        if len(mixed):
            names = [" = ".join(map(str, design.samples[pair])) for pair in mixed]
            findings.append(IN_BOTH_CLASSES(groups=names))
    if evidence and not regroup:
        people = len(np.unique(person))
        stop = NOT_GROUPED(evidence=evidence, samples=len(person), people=people)
        return design, Check.of(THREAT, "", [stop, *findings])
    if evidence:
        groups = _new_groups(design, person)
        findings.insert(0, GROUPED(evidence=evidence, groups=groups))
    sources = evidence if design.person is None else ["the sheet", *evidence]
    if evidence:
        first_sample = design.samples.to_series().groupby(person).transform("first")
        design = replace(design, person=first_sample.astype(str).rename("person"))
    return design, _check(design, sources, points, findings)


def _less_batch_means(points: np.ndarray, design: Design) -> np.ndarray:
    """Samples of one plate are alike too, without being from one person."""
    table = pd.DataFrame(points)
    for groups in (design.batch, *technical_columns(design).values()):
        if groups is None or groups.dtype != object:
            continue
        if len(groups) >= FEWEST_A_BATCH * groups.nunique():
            table = table - table.groupby(groups.to_numpy()).transform("mean")
    return table.to_numpy()


def _check(
    design: Design, sources: list[str], points: np.ndarray, findings: list[Finding]
) -> Check:
    samples = len(design.samples)
    people = len(np.unique(design.person_number))
    if sources:
        detail = (
            f"By {listing(sources)}, the {samples:,} samples are from "
            f"{counted(people, 'person', 'people')}. Each person counts once, and is "
            "never on both sides of a split."
        )
        return Check.of(THREAT, detail, findings)
    if likeness.can_compare(points) and points.shape[1] >= likeness.MANY_ASSAYS:
        detail = (
            "No two samples are named like replicates, or are as alike as replicates. "
            "Visits under unrelated names can be missed: if there are any, name the "
            f"column of people with {option('group')}."
        )
        return Check.of(THREAT, detail)
    detail = (
        "No samples are named like replicates, but these values could not show a "
        "single repeat under another name. If anyone gave two samples, name the column "
        f"of people with {option('group')}."
    )
    return Check(THREAT, Outcome.NOT_CHECKED, detail)


def _from_names_and_sheet(
    points: np.ndarray, design: Design
) -> tuple[np.ndarray, list[str]]:
    """Each sample's person, and what showed it."""
    names = [str(name) for name in design.samples]
    person = design.person_number
    evidence = []
    for source, texts in _all_names(names, design):
        if not _REPEAT.search("\n".join(texts)):
            continue
        stems = _numbered([_stem(text) for text in texts])
        if _could_be_people(stems):
            person = stems
            evidence.append(source)
            break
    guesses = [guess for guess in _guesses(names, design) if _could_be_people(guess[1])]
    cell = design.y.astype(int)
    if design.batch is not None:
        cell = cell + 2 * _numbered(design.batch)
    while guesses:
        p_values = [_p_value(points, person, group, cell) for _, group in guesses]
        if min(p_values) >= CONFIRMED:
            break
        source, group = guesses.pop(int(np.argmin(p_values)))
        leaders = np.unique(group, return_index=True)[1][group]
        person = _joined(person, np.c_[np.arange(len(group)), leaders])
        evidence.append(source)
    return person, list(dict.fromkeys(evidence))


def _all_names(names: list[str], design: Design) -> Iterator[tuple[str, list[str]]]:
    """The samples' names, and the sheet's other names, such as GEO's titles."""
    yield "their names", names
    for title, texts in design.sheet.items():
        if texts.dtype == object and texts.is_unique:
            yield f'the column "{title}"', [str(text) for text in texts]


def _stem(name: str) -> str:
    """A name without what unmistakably marks a repeat."""
    if not _REPEAT.search(name):
        return name
    stem, marks = _REPEAT.subn(r"\1", _HANDLING.sub("", name))
    return stem if marks else name


def _guesses(names: list[str], design: Design) -> Iterator[tuple[str, np.ndarray]]:
    """Groupings that might be people, each with where it is from."""
    for title in design.sheet:
        if not is_technical(str(title)):
            stated = column(design.sheet, title)
            own = stated.mask(stated == "", pd.Series(names, stated.index))
            yield f'the column "{title}"', _numbered(own)
    first = names[:NAMES_TRIED]
    for pattern in _MAYBE_REPEAT:
        stems = [pattern.sub("", name) for name in first]
        if stems == first or len(set(stems)) < likeness.FEWEST_GROUPS:
            continue
        yield "their names", _numbered([pattern.sub("", name) for name in names])


def _numbered(keys: list[str] | pd.Series) -> np.ndarray:
    return pd.factorize(np.asarray(keys, object))[0]


def _could_be_people(group: np.ndarray) -> bool:
    sizes = np.bincount(group)
    if len(sizes) < likeness.FEWEST_GROUPS or sizes.max() == 1:
        return False
    return bool(sizes[group].mean() <= MOST_A_PERSON)


def _p_value(
    points: np.ndarray, person: np.ndarray, group: np.ndarray, cell: np.ndarray
) -> float:
    """Whether a grouping joins samples that are alike, beyond the people known."""
    firsts = np.unique(person, return_index=True)[1]
    return likeness.likeness_within(points[firsts], group[firsts], cell[firsts])


def _joined(person: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """The people, after making one of the two in each pair of rows."""
    leader = np.arange(person.max() + 1)
    ends = person[pairs]
    while (leader[ends[:, 0]] != leader[ends[:, 1]]).any():
        lowest = leader[ends].min(axis=1, keepdims=True)
        np.minimum.at(leader, ends, lowest)
    return pd.factorize(leader[person])[0]


def _new_groups(design: Design, person: np.ndarray) -> list[str]:
    """The people whom the design took for several, as "a = b"."""
    before = pd.Series(design.person_number).groupby(person).transform("nunique")
    changed = (before > 1).to_numpy()
    names = pd.Series(design.samples[changed].astype(str))
    return list(names.groupby(person[changed]).agg(" = ".join))
