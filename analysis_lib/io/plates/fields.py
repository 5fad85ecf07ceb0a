"""Which columns name the sample, the assay, the well and so on."""

from collections import Counter
from collections.abc import Iterable, Mapping

import numpy as np

from ...core.text import split_names
from ...errors import listing, option, suggestion
from ...options.tables import PlateOptions
from .cells import EARLIEST_HEADED, Kind
from .formats import Format
from .headings import (
    DESIGN,
    FIELDS,
    WELL_TYPES,
    fold,
    is_assay,
    is_rna,
    is_well,
    meaning,
)
from .plan import COMPUTED, Choice, Unreadable
from .tables import Table, crossing

JUDGED_WELLS = 48
FEWEST_WELLS = 8  # on a plate, on average


def named_columns(table: Table, names: str | Iterable[str] | None) -> list[int]:
    """The columns that an option names, by heading or else by letter."""
    if names is None:
        return []
    is_one = isinstance(names, str) and fold(names) in table.folded
    letters = [table.letter(i) for i in range(len(table.headings))]
    found: list[int] = []
    for name in [str(names)] if is_one else split_names(names):
        exact = [i for i, text in enumerate(table.headings) if text == name]
        alike = [i for i, text in enumerate(table.folded) if text == fold(name)]
        found += (
            exact
            or alike
            or [i for i, x in enumerate(letters) if name in (x, f"column {x}")]
        )
    return list(dict.fromkeys(found))


def required_columns(table: Table, names: str | Iterable[str] | None) -> list[int]:
    """As ``named_columns``, but a table that lacks one is not the table meant."""
    found = named_columns(table, names)
    is_one = isinstance(names, str) and fold(names) in table.folded
    for name in [] if is_one else split_names(names):
        if not named_columns(table, [name]):
            raise missing_column(table, name)
    return found


def missing_column(table: Table, name: str) -> Unreadable:
    headings = list(filter(None, table.headings))
    return Unreadable(
        f'{table.grid.name} has no column "{name}".{suggestion(name, headings)} '
        f"Its columns are {listing(headings)}.",
        f'no column "{name}"',
    )


def find_fields(table: Table, format: Format, options: PlateOptions) -> dict[str, int]:
    """The column of each field that the table has."""
    given = {
        "sample": required_columns(table, options.sample_column),
        "assay": required_columns(table, options.assay_column),
        "label": named_columns(table, options.label_column),
    }
    fields = {role: columns[0] for role, columns in given.items() if columns}
    taken = {*fields.values(), *given["sample"]}
    taken |= set(named_columns(table, options.cq_column))
    own = [role for role in format.headings if role != "cq"]
    for role in dict.fromkeys([*own, *FIELDS]):
        if role not in fields:
            # One column may name the samples and give their class.
            free = taken - set(given["sample"]) if role == "label" else taken
            column = _column_of(table, format, role, free)
            if column is not None:
                fields[role] = column
                taken.add(column)
    if not format.is_instrument and not (options.sample_column or options.assay_column):
        _find_assays_by_their_names(table, fields)
    if not format.is_instrument:
        typed = [
            i for i in well_type_columns(table) if i not in taken - {fields.get("role")}
        ]
        if typed and fields.get("role") not in typed:
            fields["role"] = typed[0]
    return fields


def well_type_columns(table: Table) -> list[int]:
    """Columns that hold only words such as Unkn, Std and NTC, under any heading."""
    return [
        column
        for column in range(len(table.headings))
        if table.has(column, Kind.TEXT) and _are_well_types(set(table.texts(column)))
    ]


def _are_well_types(texts: Iterable[str]) -> bool:
    words = set()
    for text in texts:
        word = fold(text).rstrip("0123456789")
        if word not in WELL_TYPES or word == "sample":
            return False
        words.add(word)
    return bool(words & {"unkn", "unknown"})


def find_plates(
    table: Table, fields: dict[str, int], choice: Choice, rows: np.ndarray
) -> int | None:
    """A well is used once on a plate. If not, the column that tells its uses apart."""
    others = other_columns(table, fields, choice)
    if "plate" in fields or "well" not in fields or not others:
        return None
    place = [fields[role] for role in ("well", "assay", "dye") if role in fields]
    if (
        not _is_position(table.texts(fields["well"])[0])
        or most_rows(table, rows, place) == 1
    ):
        return None
    for column in others:
        is_other = DESIGN.fullmatch(table.folded[column]) or table.has(
            column, Kind.FRACTION
        )
        names = set(table.texts(column))
        is_few = len(names) <= len(table.sampled) / FEWEST_WELLS
        is_free = not is_other and is_few and not any(map(is_assay, names))
        if is_free and most_rows(table, rows, [column, *place]) == 1:
            return column
    return None


def _is_position(well: str) -> bool:
    return well[0].isalpha()


def _column_of(table: Table, format: Format, role: str, taken: set[int]) -> int | None:
    columns = [
        table.folded.index(word) for word in format.words(role) if word in table.folded
    ]
    fitting = [i for i in columns if i not in taken and _fits(table, i, role)]
    if len(fitting) > 1:
        fitting = [i for i in fitting if table.texts(i)] or fitting
    return next(iter(fitting), None)


def _fits(table: Table, column: int, role: str) -> bool:
    """Whether the values bear the heading out."""
    if role == "assay":
        has_fractions = table.has(column, Kind.FRACTION)
        return not (has_fractions and table.could_be_cq(column, EARLIEST_HEADED))
    if role == "well":
        texts = table.texts(column)[:JUDGED_WELLS]
        return 2 * sum(map(is_well, texts)) > len(texts)
    return True


def _find_assays_by_their_names(table: Table, fields: dict[str, int]) -> None:
    """A column of miRNAs holds the assays, even if it is headed Name or not at all."""
    if "assay" in fields or any(map(is_rna, table.headings)):
        return
    others = {index for role, index in fields.items() if role != "sample"}
    for column in range(len(table.headings)):
        if column in others or not table.has(column, Kind.TEXT):
            continue
        names = set(table.texts(column))
        is_sample = fields.get("sample") == column
        if is_sample and any(meaning(text).is_plain_cq for text in table.headings):
            continue
        mostly_rna = 2 * sum(map(is_rna, names)) > len(names)
        has_reference = not is_sample and any(
            is_assay(name) and not is_control_word(name) for name in names
        )
        if mostly_rna or (has_reference and not any(map(is_assay, table.headings))):
            fields["assay"] = column
            if is_sample:
                del fields["sample"]
            return


def is_control_word(name: str) -> bool:
    """Whether it could as well name a control sample as a control assay."""
    return fold(name).startswith(
        ("ntc", "blank", "water", "h2o", "ipc", "ref", "target")
    )


def is_placed(fields: Mapping[str, int]) -> bool:
    """Whether rows need no sample: a plate map names wells, and standards have none."""
    return "well" in fields or "quantity" in fields


def other_columns(table: Table, fields: dict[str, int], choice: Choice) -> list[int]:
    """The filled columns that are neither a field nor Cq, nor worked out from Cq."""
    used = set(fields.values())
    for column in choice.columns:
        used |= {column.index, *column.fields.values()}
    return [
        i
        for i, text in enumerate(table.headings)
        if i not in used
        and not (meaning(text).is_computed or meaning(text).says_cq)
        and not meaning(text).is_mean
        and table.texts(i)
        and choice.left_out.get(i) != COMPUTED
    ]


def most_rows(table: Table, rows: np.ndarray, columns: list[int]) -> int:
    """The most rows that agree in all these columns."""
    keys = [tuple(cells) for cells in table.cells[crossing(rows, columns)]]
    return max(Counter(keys).values(), default=0)


def sample_option(table: Table, columns: Iterable[int]) -> str:
    return option("sample_column", ",".join(map(table.typed, columns)))
