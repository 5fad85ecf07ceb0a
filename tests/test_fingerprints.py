"""Locked files know their samples again, and nobody else."""

from dataclasses import asdict, replace

import numpy as np
import pandas as pd
import pytest

from analysis_lib.audit import Fingerprints
from analysis_lib.core import Scale


def cq_table(samples, assays, seed=0):
    rng = np.random.default_rng(seed)
    level = rng.normal(25, 1.2, (samples, 1))
    values = level + rng.normal(0, 0.6, (samples, assays)) + np.arange(assays)
    return pd.DataFrame(values, columns=[f"miR-{n + 1}" for n in range(assays)])


def count_table(samples, seed=0):
    rng = np.random.default_rng(seed)
    means = np.geomspace(20_000, 1, 120) * rng.lognormal(0, 0.5, (samples, 120))
    counts = rng.poisson(means * rng.uniform(0.5, 2, (samples, 1)))
    return pd.DataFrame(counts, columns=[f"hsa-miR-{n + 1}" for n in range(120)])


def per_million(counts):
    return counts.div(counts.sum(axis=1), axis=0) * 1e6


PANEL = ["hsa-miR-20", "hsa-miR-31", "hsa-miR-45", "hsa-miR-50"]


@pytest.mark.parametrize("assays", [3, 5, 14])
@pytest.mark.parametrize("decimals", [1, 2, 4])
def test_cq_is_known_after_rounding_and_reordering(assays, decimals):
    cq = cq_table(40, assays)
    known = Fingerprints.of(cq, Scale.CQ, cq.columns)
    saved = cq.round(decimals).iloc[::-2, ::-1].rename(columns="hsa-{}".format)
    assert known.recognise(saved, Scale.CQ).all()


def test_wells_are_known_from_their_rounded_means():
    cq = cq_table(40, 2)
    known = Fingerprints.of(cq.round(2), Scale.CQ, cq.columns)
    assert known.recognise(cq, Scale.CQ).all()


def test_cq_is_known_as_delta_cq():
    cq = cq_table(40, 5).round(2)
    known = Fingerprints.of(cq, Scale.CQ, cq.columns)
    assert known.recognise(cq.sub(cq.mean(axis=1), axis=0), Scale.DELTA_CQ).all()


@pytest.mark.parametrize(
    ("save", "scale"),
    [
        (lambda counts: counts[PANEL], Scale.COUNTS),
        (lambda counts: per_million(counts).round(), Scale.COUNTS),
        (lambda counts: per_million(counts)[PANEL].round(1), Scale.TPM),
        (lambda counts: np.log2(per_million(counts) + 1).round(2), Scale.LOG),
    ],
)
def test_counts_are_known_among_strangers_however_saved(save, scale):
    counts = count_table(90)
    known = Fingerprints.of(counts[:40], Scale.COUNTS, PANEL)
    seen = known.recognise(save(counts[30:]), scale)
    assert list(np.flatnonzero(seen)) == list(range(10))


def test_one_sample_of_a_matrix_is_known_among_many():
    counts = count_table(1000)
    known = Fingerprints.of(counts[:40], Scale.COUNTS, PANEL)
    assert list(np.flatnonzero(known.recognise(counts[39:], Scale.COUNTS))) == [0]


def test_non_detects_do_not_hide_a_sample():
    cq = cq_table(40, 4).round(2)
    cq.iloc[::3, 1] = np.inf
    known = Fingerprints.of(cq, Scale.CQ, cq.columns)
    assert known.recognise(cq, Scale.CQ).all()


@pytest.mark.parametrize("decimals", [0, 1, 2])
@pytest.mark.parametrize("assays", [2, 3, 6])
@pytest.mark.parametrize("trained", [12, 60, 3000])
def test_strangers_are_not_recognised(trained, assays, decimals):
    for seed in range(3):
        cq = cq_table(trained + 3000, assays, seed).round(decimals)
        cq = cq.mask(cq > 28.5, np.inf)
        known = Fingerprints.of(cq[:trained], Scale.CQ, cq.columns)
        assert not known.recognise(cq[trained:], Scale.CQ).any()
        assert not known.recognise(cq[-10:], Scale.CQ).any()


def test_a_huge_cohort_is_known_and_its_strangers_are_not():
    cq = cq_table(120_000, 3).round(2)
    known = Fingerprints.of(cq[:100_000], Scale.CQ, cq.columns)
    assert known.recognise(cq[:500], Scale.CQ).all()
    assert not known.recognise(cq[100_000:], Scale.CQ).any()


def test_fingerprints_keep_no_trace_of_order_or_names():
    cq = cq_table(40, 3)
    shuffled = cq.sample(frac=1, random_state=0).rename(index="patient {}".format)
    first = Fingerprints.of(cq, Scale.CQ, cq.columns)
    second = Fingerprints.of(shuffled, Scale.CQ, cq.columns)
    assert asdict(first) == asdict(second)


def test_empty_fingerprints_check_nothing():
    cq = cq_table(5, 3)
    assert not Fingerprints().can_check(cq.columns)
    assert not Fingerprints().recognise(cq, Scale.CQ).any()


def test_damaged_digests_are_refused():
    cq = cq_table(40, 3)
    grid = Fingerprints.of(cq, Scale.CQ, cq.columns).grids[0]
    with pytest.raises(ValueError, match="cut short"):
        replace(grid, digests=grid.digests[4:])


def quantiles(logs):
    usual = np.sort(logs.to_numpy(), axis=1).mean(axis=0)
    return logs.rank(axis=1, method="first").map(lambda rank: usual[int(rank) - 1])


@pytest.mark.parametrize(
    "normalise",
    [
        lambda logs: (logs / np.log2(10)).round(2),
        lambda logs: (logs * np.log(2))[PANEL].round(3),
        lambda logs: (logs - logs.mean()) / logs.std(),
        quantiles,
    ],
)
def test_a_matrix_is_known_however_it_was_normalised(normalise):
    counts = count_table(120)
    known = Fingerprints.of(counts[:40], Scale.COUNTS, PANEL)
    logs = np.log2(per_million(counts) + 1)
    half_new = known.recognise(normalise(logs[:80]), Scale.LOG)
    assert half_new[:40].mean() >= 0.95
    assert half_new.all() or not half_new[40:].any()
    assert not known.recognise(normalise(logs[40:]), Scale.LOG).any()


def test_loose_matches_leave_the_rest_in_doubt():
    cq = cq_table(60, 4)
    known = Fingerprints.of(cq, Scale.CQ, cq.columns)
    first_wells = cq + np.random.default_rng(1).normal(0, 0.12, cq.shape)
    assert known.recognise(first_wells, Scale.CQ).all()
