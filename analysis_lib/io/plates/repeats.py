"""Tables that repeat or summarise others in the same file. They are not more wells."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np

from ...core.names import assay_key
from ...core.text import each
from ...errors import InputError, option
from ..layout import Ignored, where
from .cells import classify, measured
from .headings import fold, well_key
from .plan import Reading

MOSTLY = 0.75  # of a table's wells; replicates and shared calibrators agree in fewer
FEWEST_BY_VALUE = 8  # values, for equal numbers under other names to be no chance
FEWEST_IN_ONE_SHEET = 6  # under a repeated header, fewer may be equal replicates
SHIFT = 0.3  # values moved by this much show how many would match by chance
ROUNDED_MEAN = 0.0501  # a mean may be given to one decimal
BESIDE_EXPORT = "made by hand, beside an instrument's results"

Well: TypeAlias = tuple[str, tuple[str, str], float]  # place, sample and assay, Cq


@dataclass
class Seen:
    """The wells that have been taken so far."""

    groups: dict[tuple[str, str], list[float]] = field(
        default_factory=lambda: defaultdict(list)
    )
    placed: set[tuple[str, float]] = field(default_factory=set)
    values: set[float] = field(default_factory=set)

    def add(self, wells: list[Well]) -> None:
        for well, key, cq in wells:
            self.groups[key].append(cq)
            self.values.add(cq)
            if well:
                self.placed.add((well, cq))

    def share_repeated(self, wells: list[Well]) -> float:
        """The share of a table's numbers that were seen."""
        if not wells:
            return 0.0
        if self.has_values([cq for _, _, cq in wells]):
            return 1.0
        # Only a table with one value for each sample and assay can be one of means.
        may_be_means = len({key for _, key, _ in wells}) == len(wells)
        same = [
            (well, cq) in self.placed or self._has(key, cq, may_be_means)
            for well, key, cq in wells
        ]
        return sum(same) / len(wells)

    def covers(self, wells: list[Well]) -> bool:
        """Whether any of a table's samples has been seen with the same assay."""
        return any(key in self.groups for _, key, _ in wells)

    def has_values(self, numbers: list[float]) -> bool:
        """Whether all these numbers were seen, whatever they are called here."""
        if len(numbers) < FEWEST_BY_VALUE or not self.values.issuperset(numbers):
            return False
        by_chance = sum(round(cq + SHIFT, 4) in self.values for cq in numbers)
        return by_chance < len(numbers) / 2

    def _has(self, key: tuple[str, str], cq: float, may_be_mean: bool) -> bool:
        group = self.groups.get(key)
        if not group:
            return False
        if cq in group:
            return True
        if round(cq, 2) == cq and cq in [round(each, 2) for each in group]:
            return True
        is_mean = len(group) > 1 and abs(sum(group) / len(group) - cq) <= ROUNDED_MEAN
        return may_be_mean and is_mean


def without_repeats(
    readings: list[Reading], first_counts: bool
) -> tuple[list[Reading], list[Ignored]]:
    """The tables that bring wells of their own, in the file's order; and the others."""
    if len(readings) < 2:
        return readings, []
    order = list(range(len(readings)))
    if not first_counts:
        order.sort(key=lambda i: _rank(readings[i]))
    best = readings[order[0]]
    seen = Seen()
    kept: dict[int, Reading] = {}
    ignored = []
    for index in order:
        reading = readings[index]
        wells = measured_wells(reading)
        why = _why_not(reading, wells, best, seen, first_counts)
        if why:
            ignored.append(Ignored(_place(reading), why))
            kept = {i: _with_quantities(each, reading) for i, each in kept.items()}
        else:
            kept[index] = reading
            seen.add(wells)
    return [kept[index] for index in sorted(kept)], ignored


def _rank(reading: Reading) -> tuple[bool, bool, bool, bool, int]:
    """Single wells come before means, and an export before what was made from it."""
    return (
        reading.is_means and "well" not in reading.fields,
        not reading.format.is_instrument,
        fold(reading.block.sheet) != "results",
        "well" not in reading.fields,
        -len(reading),
    )


def _why_not(
    reading: Reading, wells: list[Well], best: Reading, seen: Seen, is_chosen: bool
) -> str:
    share = seen.share_repeated(wells)
    count = len(wells)
    is_same_sheet = reading.block.sheet == best.block.sheet
    is_continued = is_same_sheet and reading.block.columns == best.block.columns
    is_continued &= not reading.is_means
    if share == 1 and not (is_continued and count < FEWEST_IN_ONE_SHEET):
        return "repeats or summarises wells that were read"
    is_made_from = best.format.is_instrument and not reading.format.is_instrument
    is_summary = reading.is_means and not best.is_means
    if is_summary and (best.format.is_instrument or seen.covers(wells)):
        return "means of wells that were read"
    if is_made_from and (share > 0 or "well" not in reading.fields):
        return BESIDE_EXPORT
    if share >= MOSTLY and count >= FEWEST_BY_VALUE:
        is_other_view = best.format.is_instrument and reading.format is not best.format
        if is_other_view or (is_chosen and is_same_sheet):
            return "repeats wells that were read"
        raise _edited_copy(reading, best)
    return ""


def _edited_copy(copy: Reading, original: Reading) -> InputError:
    if copy.block.sheet != original.block.sheet:
        remedy = option("worksheet", original.block.sheet)
    else:
        remedy = option("header_row", original.block.header_line)
    return InputError(
        f"{copy.source}: most wells in {_place(copy)} are in another table too, but "
        f"not all. Choose the one that counts, as in {remedy}."
    )


def _place(reading: Reading) -> str:
    return where(reading.block.sheet, reading.block.lines)


def measured_wells(reading: Reading) -> list[Well]:
    _, numbers = classify(reading.fields["cq"])
    has_cq = np.isin(numbers, measured(numbers))
    wells = each(reading.column("well")[has_cq], well_key)
    samples = each(reading.column("sample")[has_cq], str.casefold)
    assays = each(reading.column("assay")[has_cq], assay_key)
    keys = zip(samples, assays, strict=True)
    values = [round(cq, 4) for cq in numbers[has_cq].tolist()]
    return list(zip(wells, keys, values, strict=True))


def _with_quantities(reading: Reading, copy: Reading) -> Reading:
    """Design & Analysis gives the standards' amounts only in a sheet that repeats."""
    is_lacking = "quantity" in copy.fields and "quantity" not in reading.fields
    if is_lacking and np.array_equal(copy.fields["cq"], reading.fields["cq"]):
        return replace(
            reading, fields={**reading.fields, "quantity": copy.fields["quantity"]}
        )
    return reading
