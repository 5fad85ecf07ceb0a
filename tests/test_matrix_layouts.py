"""A known matrix in random layouts, with clutter, is read exactly or refused."""

import csv
import io

import numpy as np
import pandas as pd

from analysis_lib.errors import InputError
from analysis_lib.io import read_matrix

LAYOUTS = 400
SAMPLES = ["S{}", "Patient {}", "{}", "10{}", "U{}", "GSM50{}", "1.{}", "count_{}x"]
FEATURES = ["hsa-miR-{}-5p", "miR-{}", "hsa.miR.{}", "MIMAT000{}", "A_25_P000{}"]
TITLES = [["Serum study"], ["Exported", "2024"], ["miRNA counts", "", "run", "7"]]
FOOTERS = [["End"], ["Checked by", "AB"], ["Exported", "1 May", "12"]]
LABELS = [("Patient", "Control"), ("1", "0"), ("Sample", "Blank"), ("pos", "neg")]


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def known_matrix(rng):
    shape = rng.integers(4, 15, 2)
    samples = [pick(rng, SAMPLES)] * shape[0]
    features = [pick(rng, FEATURES)] * shape[1]
    if rng.random() < 0.5:
        values = rng.integers(1, 9000, shape).astype(float)
    else:
        values = rng.uniform(22, 35, shape).round(2)
        values[rng.random(shape) < 0.05] = np.nan
    return pd.DataFrame(
        values,
        [form.format(i) for i, form in enumerate(samples, 1)],
        [form.format(1000 + i) for i, form in enumerate(features)],
    )


def cluttered(rng, table, in_rows):
    """The table as text, among columns that are not measurements."""
    text = table.map(lambda value: "" if np.isnan(value) else f"{value:g}")
    text = text if in_rows else text.T
    n = len(text)
    extras = {"Total": rng.integers(1000, 9999, n), "Notes": rng.choice(["", "ok"], n)}
    if in_rows:
        extras["Group"] = rng.choice(pick(rng, LABELS), n)
        extras["Age"] = rng.integers(22, 35, n)
        extras["dCt"] = rng.normal(size=n).round(2)
    else:
        extras["Start"] = rng.integers(1, 10**7, n)
        extras["Sequence"] = ["ACGU"] * n
        extras["padj"] = rng.random(n).round(3)
    for name, cells in extras.items():
        if rng.random() < 0.3:
            text.insert(rng.integers(text.shape[1] + 1), name, list(map(str, cells)))
    return text


def saved(rng, table):
    in_rows = rng.random() < 0.5
    text = cluttered(rng, table, in_rows)
    corner = pick(rng, ["", "ID", "Sample" if in_rows else "miRNA", "Code"])
    header = [corner, *text.columns]
    rows = [[name, *cells] for name, cells in zip(text.index, text.values, strict=True)]
    if rng.random() < 0.2:
        rows.insert(rng.integers(1, len(rows)), header)
    if rng.random() < 0.2:
        rows.insert(rng.integers(len(rows)), [])
    if rng.random() < 0.2:
        rows.append([pick(rng, ["Mean", "Total"])] + ["27.5"] * text.shape[1])
    rows.insert(0, header)
    if rng.random() < 0.3:
        rows.insert(0, pick(rng, TITLES))
    if rng.random() < 0.3:
        rows.append(pick(rng, FOOTERS))
    if rng.random() < 0.2:
        rows = [["", *row] for row in rows]
    stream = io.StringIO()
    csv.writer(stream, delimiter=pick(rng, ",;\t")).writerows(rows)
    return stream.getvalue()


def test_read_exactly_or_refused(write):
    refused = 0
    for seed in range(LAYOUTS):
        rng = np.random.default_rng(seed)
        table = known_matrix(rng)
        text = saved(rng, table)
        try:
            matrix = read_matrix(write(text))
        except InputError:
            refused += 1
            continue
        assert list(matrix.values.index) == list(table.index), text
        assert list(matrix.values) == list(table), text
        assert np.array_equal(matrix.values, table, equal_nan=True), text
        assert matrix.scale == ("counts" if table.max(axis=None) > 35 else "cq"), text
    assert refused < LAYOUTS / 5
