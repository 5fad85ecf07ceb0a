"""Known wells, written in random layouts with clutter: read exactly, or refused."""

import csv
import io
import random
from dataclasses import dataclass
from statistics import mean, stdev

import openpyxl
import pytest

from analysis_lib.errors import InputError
from analysis_lib.io import read_plates

ASSAYS = [
    ["miR-21", "miR-16", "U6", "let-7a"],
    ["hsa-miR-21-5p", "hsa-miR-21-3p", "RNU48", "cel-miR-39"],
    ["miRNA 1", "miRNA 2", "miRNA 3", "U6"],
    ["GAPDH", "TP53", "IL6", "MYC"],
]
SAMPLES = ["P{}", "{}", "00{}", "CT{}", "CP{}", "Patient {}", "R{}", "S-{}a"]
UNLUCKY = ["SD", "Sum", "Max", "Mean", "Total", "Control", "NC", "ND", "Ct", "Bob"]
LABELS = [("case", "control"), ("Patient", "Control"), ("CP", "CT"), ("1", "0")]
LABELS += [("Positive", "Negative")]
TITLES = [
    ["Serum study, run 3"],
    ["Operator", "AB"],
    ["Plate", 7],
    ["Threshold", 0.2],
    ["Sample", "serum"],
    ["Raw Ct values"],
    ["Volume (ul)", 20.5],
    ["Date", "2024-05-03", "Kit", "v2"],
]
NOTES = [["Exported by", "the lab"], ["Threshold", 0.2], ["* repeated on Friday"]]
NOTES += [["n", 12], ["Checked"], ["Cut-off", 35]]


@dataclass
class Study:
    samples: list
    assays: list
    labels: dict
    replicates: int
    cq: dict  # (sample, assay) -> a number or "Undetermined" for each replicate

    @property
    def wells(self):
        return sorted(
            (sample, assay, -1 if isinstance(value, str) else value)
            for (sample, assay), values in self.cq.items()
            for value in values
        )


def study(rng):
    pattern = rng.choice(SAMPLES)
    samples = [pattern.format(i) for i in range(1, rng.randint(3, 9))]
    if rng.random() < 0.4:
        samples[rng.randrange(len(samples))] = rng.choice(UNLUCKY)
    assays = rng.choice(ASSAYS)[: rng.randint(2, 4)]
    replicates = rng.randint(1, 3)
    decimals = rng.choice([1, 2, 2, 4])
    cq = {}
    for assay in assays:
        level = rng.uniform(18, 32)
        for sample in samples:
            true = rng.gauss(level, 1.5)
            cq[sample, assay] = [
                "Undetermined"
                if rng.random() < 0.04
                else round(rng.gauss(true, 0.15), decimals)
                for _ in range(replicates)
            ]
    classes = rng.choice(LABELS)
    labels = {sample: rng.choice(classes) for sample in samples}
    return Study(samples, assays, labels, replicates, cq)


def figure(statistic, values):
    numbers = [value for value in values if not isinstance(value, str)]
    return round(statistic(numbers), 2) if len(numbers) > 1 else ""


def described(rng, known):
    """Some columns about the samples: their headings, and each sample's cells."""
    columns = {
        "Group": known.labels.get,
        "Age": lambda _: rng.randint(20, 44),
        "BMI": lambda _: round(rng.uniform(19, 33), 1),
        "Tumour size": lambda _: round(rng.uniform(8, 40), 1),
        "Cancer": lambda _: rng.randint(0, 1),
        "Comment": lambda _: rng.choice(["", "", "haemolysed", "ok"]),
    }
    chosen = [title for title in columns if rng.random() < 0.25]
    cells = {name: [columns[title](name) for title in chosen] for name in known.samples}
    return chosen, cells


def row_per_well(rng, known):
    titles, cells = described(rng, known)
    sample = rng.choice(["Sample", "Sample Name", "Patient", "ID"])
    header = ["Well", sample, rng.choice(["Target", "Gene", "miRNA"])]
    header += [rng.choice(["Cq", "Ct", "CT", "Cp", "Ct value"]), "Ct Mean", "dCt"]
    rows = []
    for (name, assay), values in known.cq.items():
        for value in values:
            row, column = divmod(len(rows), 12)
            derived = [figure(mean, values), round(rng.uniform(-2, 14), 2)]
            well = f"{chr(65 + row)}{column + 1}"
            rows.append([well, name, assay, value, *derived, *cells[name]])
    header += titles
    kept = [i for i in range(len(header)) if i not in (0, 4, 5) or rng.random() < 0.5]
    if rng.random() < 0.3:
        rng.shuffle(kept)
    return [[row[i] for i in kept] for row in [header, *rows]]


def replicates_across(rng, known):
    titles, cells = described(rng, known)
    heading = rng.choice(["Ct{}", "Cq {}", "Rep {}", "Ct rep{}", "Ct"])
    header = ["Sample", "Assay"]
    header += [heading.format(i + 1) for i in range(known.replicates)]
    return [[*header, "Mean", "SD", *titles]] + [
        [name, assay, *cq, figure(mean, cq), figure(stdev, cq), *cells[name]]
        for (name, assay), cq in known.cq.items()
    ]


def assays_across(rng, known):
    titles, cells = described(rng, known)
    heading = rng.choice(["{}", "{}", "Ct {}", "{} Cq", "Ct_{}"])
    derived = rng.choice(["dCt", "ΔCt", "2^-ddCt", "Fold change", "Difference", None])
    header = [rng.choice(["Sample", "Patient", "Sample ID"])]
    rows = [[*header, *map(heading.format, known.assays), derived, *titles]]
    for name in known.samples:
        for values in zip(*(known.cq[name, a] for a in known.assays), strict=True):
            difference = figure(lambda pair: pair[0] - pair[1], values[:2])
            rows.append([name, *values, difference, *cells[name]])
    measured = [row[1 : 1 + len(known.assays)] for row in rows[1:]]
    for name, statistic in {"Average": mean, "StDev": stdev, "SUM": sum}.items():
        if rng.random() < 0.25 and name.casefold() not in map(
            str.casefold, known.samples
        ):
            figures = [figure(statistic, c) for c in zip(*measured, strict=True)]
            rows.append([name, *figures])
    if derived is None:
        place = 1 + len(known.assays)
        return [row[:place] + row[place + 1 :] for row in rows]
    return rows


def assays_and_replicates_across(rng, known):
    places = [(assay, i) for assay in known.assays for i in range(known.replicates)]
    heading = rng.choice(["{0}", "{0} rep {1}", "two lines", "merged"])
    if heading == "two lines":
        header = [["", *("" if i else assay for assay, i in places)]]
        header.append(["Sample", *(f"Ct{i + 1}" for _, i in places)])
    elif heading == "merged":
        header = [["Sample", *("" if i else assay for assay, i in places)]]
    else:
        header = [["Sample", *(heading.format(assay, i + 1) for assay, i in places)]]
    return header + [
        [name, *(known.cq[name, assay][i] for assay, i in places)]
        for name in known.samples
    ]


def samples_across(rng, known):
    rows = [[rng.choice(["Assay", "miRNA", "Target", ""]), *known.samples]]
    if rng.random() < 0.3:
        rows.insert(rng.randint(0, 1), ["Group", *known.labels.values()])
    has_means = rng.random() < 0.3
    rows[0] += ["Average"] if has_means else []
    for assay in known.assays:
        for values in zip(*(known.cq[s, assay] for s in known.samples), strict=True):
            rows.append([assay, *values, figure(mean, values) if has_means else ""])
    return rows


def blocks(known):
    return [
        [[name, value] for name in known.samples for value in known.cq[name, assay]]
        for assay in known.assays
    ]


def side_by_side(rng, known):
    gap = rng.choice([[], [""]])
    tables = [
        [["Sample", "Target", "Cq", *gap]] + [[n, assay, v, *gap] for n, v in block]
        for assay, block in zip(known.assays, blocks(known), strict=True)
    ]
    return [sum(parts, []) for parts in zip(*tables, strict=True)]


def titled_blocks(rng, known):
    rows = []
    for assay, block in zip(known.assays, blocks(known), strict=True):
        rows += [[assay], ["Sample", "Ct"], *block, *[[]] * rng.randint(0, 2)]
    return rows


LAYOUTS = [row_per_well, replicates_across, assays_across, samples_across]
LAYOUTS += [assays_and_replicates_across, side_by_side, titled_blocks]


def cluttered(rng, layout, rows):
    is_plain = layout in (row_per_well, replicates_across, assays_across, side_by_side)
    if is_plain and rng.random() < 0.3:
        place = rng.randint(2, len(rows) - 1)
        rows[place:place] = [*[[]] * rng.randint(0, 1), rows[0]]
    if rng.random() < 0.2:
        rows.insert(rng.randint(2, len(rows)), [])
    if rng.random() < 0.5:
        rows = rng.sample(TITLES, rng.randint(1, 3)) + [[]] * rng.randint(0, 1) + rows
    if rng.random() < 0.4:
        rows = rows + [[]] + rng.sample(NOTES, rng.randint(1, 2))
    return [["", *row] for row in rows] if rng.random() < 0.15 else rows


def saved(rng, rows, known):
    """The name and the content of a file."""
    if rng.random() < 0.15:
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        folds = book.create_sheet(rng.choice(["Fold change", "Sheet2"]))
        folds.append(["Sample", *known.assays])
        for name in known.samples:
            folds.append([name, *(rng.lognormvariate(0, 1) for _ in known.assays)])
        book.save(content := io.BytesIO())
        return "plate.xlsx", content.getvalue()
    separator = rng.choice(",;\t")
    if separator == ";":
        rows = [
            [str(c).replace(".", ",") if isinstance(c, float) else c for c in row]
            for row in rows
        ]
    csv.writer(text := io.StringIO(), delimiter=separator).writerows(rows)
    return "plate.csv", text.getvalue().encode()


def example(layout, seed):
    rng = random.Random(f"{layout.__name__} {seed}")
    known = study(rng)
    return known, *saved(rng, cluttered(rng, layout, layout(rng, known)), known)


def found(path):
    wells = read_plates(path)
    assert set(wells.status) <= {"ok", "nondetect"}
    assert wells.plate.nunique() == 1
    return sorted(zip(wells["sample"], wells.assay, wells.cq.fillna(-1), strict=True))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_wells_are_read_exactly_or_refused(write, layout):
    trials = 80
    refused = 0
    for seed in range(trials):
        known, name, content = example(layout, seed)
        try:
            assert found(write(content, name)) == known.wells, f"seed {seed}"
        except InputError:
            refused += 1
    assert refused <= 0.15 * trials
