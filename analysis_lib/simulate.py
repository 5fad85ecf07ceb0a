"""Simulated data with a known truth. Every simulated sample's name starts with "sim".

The two classes take turns, starting with the target class.
"""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np
import pandas as pd

from .errors import option, require

__all__ = [
    "as_cq",
    "counts",
    "expression",
    "qpcr_subjects",
    "scores",
    "two_markers",
    "wells",
]

# A subject's assays, in cycles.
FIRST_CQ = 25  # the marker is scarcer than the reference, which comes last
LAST_CQ = 21
ASSAY_SD = 0.7  # between people, after the amount of input is taken out

# Wells. These are the truth that the noise model is tested on, so they are not its own.
SCARCE_CQ = 30  # from here on, the number of copies in a well varies
SINGLE_COPY_CQ = 36
SCARCITY_VARIANCE = 0.045  # one cycle past SCARCE_CQ; it doubles with each cycle
UNDETECTED_CQ = 37

# Abundances, in log2 units.
LEVELS = (6, 12)  # well above any detection filter
SHARED_SOURCES = 5
REPEAT_SD = 0.3  # between samples of one person: far less than the 1 between people
DEPTH_RANGE = (0.5, 1.5)  # libraries differ up to threefold
CQ_OF_LEVEL_0 = 33  # puts those levels between Cq 21 and 29


class _Stream(IntEnum):
    """Each step draws its own numbers, so that one seed can serve them all."""

    WELLS = 1
    POPULATION = 2
    PEOPLE = 3
    READS = 4
    INPUT = 5

    def generator(self, seed: int) -> np.random.Generator:
        return np.random.default_rng([seed, self.value])


def scores(
    n: int = 100, d_prime: float = 2.0, sd_ratio: float = 1.0, seed: int = 0
) -> pd.DataFrame:
    """Normal scores of two classes, in the columns ``score`` and ``target``.

    Parameters
    ----------
    n
        Subjects in each class.
    d_prime, sd_ratio
        The mean and the SD of the target class. The versus class has 0 and 1.
    seed
        Of the random numbers.

    Examples
    --------
    >>> scores(1000, d_prime=3).groupby("target").score.mean().round().abs().to_dict()
    {False: 0.0, True: 3.0}
    """
    is_target = _in_turn(2 * n)
    z = np.random.default_rng(seed).normal(size=2 * n)
    score = np.where(is_target, d_prime + sd_ratio * z, z)
    return pd.DataFrame({"score": score, "target": is_target})


def two_markers(n: int = 40, shape: str = "linear", seed: int = 0) -> pd.DataFrame:
    """Two classes in a plane, in the columns ``miR-A``, ``miR-B`` and ``target``.

    Parameters
    ----------
    n
        Subjects in each class.
    shape
        "linear" sets the classes side by side, and "ring" one around the other.
    seed
        Of the random numbers.

    Examples
    --------
    >>> two_markers(10, "ring").shape
    (20, 3)
    """
    require(
        shape in ("linear", "ring"),
        f'{option("shape")} is "linear" or "ring", not "{shape}".',
    )
    is_target = _in_turn(2 * n)
    noise = np.random.default_rng(seed).normal(size=(2 * n, 2))
    if shape == "ring":
        distance = np.linalg.norm(noise, axis=1, keepdims=True)
        outwards = np.where(is_target[:, None], 1.6 * noise / distance, 0)
        points = 0.6 * noise + outwards
    else:
        side = np.where(is_target, 0.5, -0.5)
        points = 0.8 * noise + np.outer(side, [1.8, 1.2])
    return pd.DataFrame(points, columns=["miR-A", "miR-B"]).assign(target=is_target)


def qpcr_subjects(
    n: int = 30,
    *,
    assays: Sequence[str] = ("miR-A", "miR-B", "ref"),
    effect: float = 3.5,
    shared: float = 1.5,
    classes: tuple[str, str] = ("case", "control"),
    first: int = 1,
    seed: int = 0,
) -> pd.DataFrame:
    """True Cq values: a row per subject, a column per assay, and ``label``.

    A subject's amount of input shifts all assays alike, with an SD of one cycle.

    Parameters
    ----------
    n
        Subjects in each class.
    assays
        Their names. Only the first differs between the classes.
    effect
        The first assay is this many cycles earlier in the first class.
    shared
        The SD of a variation that the first two assays share.
    classes
        The two labels.
    first
        The number in the first subject's name.
    seed
        Of the random numbers.

    Examples
    --------
    >>> qpcr_subjects(1).label.to_dict()
    {'sim001': 'case', 'sim002': 'control'}
    """
    rng = np.random.default_rng(seed)
    count = 2 * n
    is_target = _in_turn(count)
    usual = np.linspace(FIRST_CQ, LAST_CQ, len(assays))
    amount = rng.normal(size=(count, 1))
    cq = usual + amount + rng.normal(0, ASSAY_SD, (count, len(assays)))
    cq[:, :2] += rng.normal(0, shared, (count, 1))
    cq[is_target, 0] -= effect
    table = pd.DataFrame(cq, _sample_names(count, first), list(assays))
    return table.assign(label=np.where(is_target, *classes))


def wells(
    subjects: pd.DataFrame,
    *,
    replicates: int = 3,
    sigma: float = 0.2,
    plate: str = "simulated",
    seed: int = 0,
) -> pd.DataFrame:
    """Measure true Cq values, giving wells as ``read_plates`` does.

    The noise grows past Cq 30, and a well at Cq 37 or later is not detected.

    Parameters
    ----------
    subjects
        As :func:`qpcr_subjects` or :func:`as_cq` gives them.
    replicates
        Wells for each assay of a subject.
    sigma
        The SD between replicates up to Cq 30.
    plate
        The plate's name.
    seed
        Of the random numbers.

    Examples
    --------
    >>> len(wells(qpcr_subjects(5), replicates=2))  # 10 subjects and 3 assays
    60
    """
    true = subjects.drop(columns="label").stack().repeat(replicates)
    cycles_past = true.clip(SCARCE_CQ, SINGLE_COPY_CQ).to_numpy() - SCARCE_CQ
    sd = np.sqrt(sigma**2 + SCARCITY_VARIANCE * (2**cycles_past - 1))
    noise = _Stream.WELLS.generator(seed).normal(size=len(true))
    cq = true.to_numpy() + noise * sd
    is_detected = cq < UNDETECTED_CQ
    sample = true.index.get_level_values(0).to_numpy(object)
    assay = true.index.get_level_values(1).to_numpy(object)
    return pd.DataFrame(
        {
            "plate": plate,
            "well": "",
            "sample": sample,
            "assay": assay,
            "cq": np.where(is_detected, cq.round(2), np.nan),
            "status": np.where(is_detected, "ok", "nondetect"),
            "control": "",
            "label": subjects.label[sample].to_numpy(),
        }
    )


def expression(
    n: int = 80,
    features: int = 100,
    *,
    markers: int = 0,
    effect: float = 1.0,
    factors: float = 0.0,
    per_person: int = 1,
    batch_shift: float = 0.0,
    confounding: float = 0.5,
    world: int = 0,
    seed: int = 0,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Log2 abundances, and a sheet with ``label``, ``person`` and ``batch``.

    Both have a row per sample. The labels are "case" and "control".

    Parameters
    ----------
    n
        People, in both classes together.
    features
        The number of miRNAs.
    markers
        So many of the first features differ in cases, in turn up and down.
    effect
        By how much, in SDs of the noise.
    factors
        The strength of five sources of variation that the features share.
    per_person
        Samples from each person.
    batch_shift
        The SD, over features, of the shift between the batches A and B.
    confounding
        This share of the cases is in batch B, and of the controls in batch A.
    world
        Cohorts of one world come from the same population.
    seed
        Of the people who are drawn from it.

    Examples
    --------
    >>> logs, sheet = expression(20, 50, per_person=2)
    >>> logs.shape, sheet.person.nunique()
    ((40, 50), 20)
    """
    population = _Stream.POPULATION.generator(world)
    level = population.uniform(*LEVELS, features)
    loadings = population.normal(0, factors, (SHARED_SOURCES, features))
    shift = population.normal(0, batch_shift, features)

    is_case = _in_turn(n)
    place_in_class = (np.arange(n) // 2 + 0.5) / (n / 2)
    in_batch_b = place_in_class < np.where(is_case, confounding, 1 - confounding)

    rng = _Stream.PEOPLE.generator(seed)
    values = level + rng.normal(size=(n, features))
    values += rng.normal(size=(n, SHARED_SOURCES)) @ loadings
    values[is_case, :markers] += np.where(_in_turn(markers), effect, -effect)
    values[in_batch_b] += shift

    person = np.repeat(np.arange(n), per_person)
    values = values[person]
    if per_person > 1:
        values += rng.normal(0, REPEAT_SD, values.shape)

    samples = _sample_names(len(person))
    names = [f"sim-miR-{j + 1}" for j in range(features)]
    sheet = {
        "label": np.where(is_case[person], "case", "control"),
        "person": person,
        "batch": np.where(in_batch_b[person], "B", "A"),
    }
    return pd.DataFrame(values, samples, names), pd.DataFrame(sheet, samples)


def counts(logs: pd.DataFrame, depth: float = 2e6, seed: int = 0) -> pd.DataFrame:
    """Sequence log2 abundances, giving read counts.

    Parameters
    ----------
    logs
        As :func:`expression` gives them.
    depth
        The mean number of reads in a sample.
    seed
        Of the random numbers.

    Examples
    --------
    >>> logs, _ = expression(500, 10)
    >>> round(counts(logs, depth=1000).sum(axis=1).mean() / 100)
    10
    """
    rng = _Stream.READS.generator(seed)
    abundance = 2**logs
    shares = abundance.div(abundance.sum(axis=1), axis=0)
    relative_depth = rng.uniform(*DEPTH_RANGE, (len(logs), 1))
    reads = rng.poisson(shares * depth * relative_depth)
    return pd.DataFrame(reads, logs.index, logs.columns)


def as_cq(logs: pd.DataFrame, labels: pd.Series, seed: int = 0) -> pd.DataFrame:
    """True Cq values for log2 abundances, as :func:`wells` takes them.

    Twice the RNA is one cycle earlier. Each assay and each sample has an offset.

    Parameters
    ----------
    logs
        As :func:`expression` gives them.
    labels
        Each sample's class.
    seed
        Of the samples' offsets.

    Examples
    --------
    >>> logs, sheet = expression(20, 2)
    >>> list(as_cq(logs, sheet.label))
    ['sim-miR-1', 'sim-miR-2', 'label']
    """
    offsets = pd.Series({name: _assay_offset(name) for name in logs})
    amount = _Stream.INPUT.generator(seed).normal(size=(len(logs), 1))
    return (offsets - logs + amount).assign(label=labels)


def _assay_offset(name: str) -> float:
    """Up to two cycles, fixed by the name, so that it is the same in every cohort."""
    half_cycles = sum(name.encode()) % 5
    return CQ_OF_LEVEL_0 + half_cycles / 2


def _in_turn(count: int) -> np.ndarray:
    """True, False, True, and so on."""
    return np.arange(count) % 2 == 0


def _sample_names(count: int, first: int = 1) -> pd.Index:
    numbers = range(first, first + count)
    return pd.Index([f"sim{number:03}" for number in numbers], name="sample")
