"""Simulated data with a known truth. Every simulated sample's name starts with "sim"."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd


def scores(
    n: int = 100, d_prime: float = 2.0, sd_ratio: float = 1.0, seed: int = 0
) -> pd.DataFrame:
    """``n`` normal scores a class; the versus class is standard, and the target class has SD ``sd_ratio``."""
    y, z = np.arange(2 * n) % 2 == 0, np.random.default_rng(seed).normal(size=2 * n)
    return pd.DataFrame({"score": np.where(y, d_prime + sd_ratio * z, z), "target": y})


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
    """True Cq values of ``n`` subjects a class, and their ``label``.

    The first assay is ``effect`` cycles earlier in the first class. The second does not differ, but shares a
    variation of SD ``shared`` with the first. The amount of input shifts all assays alike.
    """
    rng, y = np.random.default_rng(seed), np.arange(2 * n) % 2 == 0
    cq = (
        np.linspace(25, 21, len(assays))
        + rng.normal(size=(2 * n, 1))
        + rng.normal(0, 0.7, (2 * n, len(assays)))
    )
    cq[:, :2] += rng.normal(0, shared, (2 * n, 1))
    cq[:, 0] -= effect * y
    names = pd.Index([f"sim{i:03}" for i in range(first, first + 2 * n)], name="sample")
    return pd.DataFrame(cq, names, list(assays)).assign(label=np.where(y, *classes))


def wells(
    subjects: pd.DataFrame,
    *,
    replicates: int = 3,
    sigma: float = 0.2,
    plate: str = "simulated",
    seed: int = 0,
) -> pd.DataFrame:
    """Measure true Cq values as ``read_plates`` would return them. Noise grows past Cq 30; wells drop out near 37."""
    rng, true = (
        np.random.default_rng([seed, 1]),
        subjects.drop(columns="label").stack().repeat(replicates),
    )
    cq = true.to_numpy() + rng.normal(size=len(true)) * np.sqrt(
        sigma**2 + 0.045 * (2 ** (true.clip(30, 36).to_numpy() - 30) - 1)
    )
    sample, assay = (
        true.index.get_level_values(level).to_numpy(object) for level in (0, 1)
    )
    return pd.DataFrame(
        {
            "plate": plate,
            "well": "",
            "sample": sample,
            "assay": assay,
            "cq": np.where(cq < 37, cq.round(2), np.nan),
            "status": np.where(cq < 37, "ok", "nondetect"),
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
    """Log2 abundances of ``n`` people, and a sheet with ``label`` (case or control), ``person`` and ``batch``.

    The first ``markers`` features are in turn up and down in cases, by ``effect`` noise SDs. ``factors`` scales
    five shared sources of variation. A share ``confounding`` of the cases, and as many of the controls the other
    way, is in batch B. Cohorts of one ``world`` come from the same population.
    """
    nature, rng = np.random.default_rng([world, 2]), np.random.default_rng([seed, 3])
    level, loadings = (
        nature.uniform(6, 12, features),
        nature.normal(0, factors, (5, features)),
    )
    y, rank = np.arange(n) % 2 == 0, (np.arange(n) // 2 + 0.5) / (n / 2)
    in_b = rank < np.where(y, confounding, 1 - confounding)
    values = level + rng.normal(size=(n, features)) + rng.normal(size=(n, 5)) @ loadings
    values[:, :markers] += np.outer(y, effect * (-1.0) ** np.arange(markers))
    values += np.outer(in_b, nature.normal(0, batch_shift, features))
    person = np.repeat(np.arange(n), per_person)
    values = values[person] + rng.normal(
        0, 0.3 * (per_person > 1), (len(person), features)
    )
    index = pd.Index([f"sim{i + 1:03}" for i in range(len(person))], name="sample")
    sheet = {
        "label": np.where(y, "case", "control")[person],
        "person": person,
        "batch": np.where(in_b, "B", "A")[person],
    }
    return pd.DataFrame(
        values, index, [f"sim-miR-{j + 1}" for j in range(features)]
    ), pd.DataFrame(sheet, index)


def counts(logs: pd.DataFrame, depth: float = 2e6, seed: int = 0) -> pd.DataFrame:
    """Sequence log2 abundances to about ``depth`` reads a sample."""
    rng, shares = (
        np.random.default_rng([seed, 4]),
        (2**logs).div((2**logs).sum(axis=1), axis=0),
    )
    return pd.DataFrame(
        rng.poisson(shares * depth * rng.uniform(0.5, 1.5, (len(logs), 1))),
        logs.index,
        logs.columns,
    )


def as_cq(logs: pd.DataFrame, labels: pd.Series, seed: int = 0) -> pd.DataFrame:
    """True Cq values for log2 abundances: the sign flips, and each assay and each sample gets an offset."""
    offsets: Mapping[str, float] = {
        name: 33 + sum(name.encode()) % 5 / 2 for name in logs
    }
    amount = np.random.default_rng([seed, 5]).normal(size=(len(logs), 1))
    return (pd.Series(offsets) - logs + amount).assign(label=labels)


def two_markers(n: int = 40, shape: str = "linear", seed: int = 0) -> pd.DataFrame:
    """``n`` subjects a class in two dimensions: shifted (``linear``), or one around the other (``ring``)."""
    rng, y = np.random.default_rng(seed), np.arange(2 * n) % 2 == 0
    points = rng.normal(size=(2 * n, 2))
    if shape == "ring":
        points = 0.6 * points + 1.6 * y[:, None] * points / np.linalg.norm(
            points, axis=1, keepdims=True
        )
    else:
        points = 0.8 * points + np.outer(y - 0.5, [1.8, 1.2])
    return pd.DataFrame(points, columns=["miR-A", "miR-B"]).assign(target=y)
