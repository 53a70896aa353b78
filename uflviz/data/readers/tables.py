"""CSV with an example in each row, as programs and spreadsheets write it."""

import csv
import io
import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from operator import itemgetter
from pathlib import Path
from typing import NoReturn

import numpy as np

from uflviz import progress
from uflviz.arrays import Array
from uflviz.data.origin import AmbiguousData, naming
from uflviz.data.readers.contents import Contents, Part, reading, require_room
from uflviz.data.readers.csv_columns import Columns, find_columns, is_numeric, number
from uflviz.data.readers.signatures import unpacked
from uflviz.data.shapes import square_shape, upright
from uflviz.errors import InputError

DELIMITERS = ";\t,| "  # the comma comes late, because it may be a decimal mark
SAMPLE_LINES, SAMPLE_CHARACTERS = 300, 1_000_000  # from which the table's form is worked out
CELLS = 20_000  # converted at a time
Row = tuple[int, list[str]]  # the line's number, and its cells

# The decoder also logs the failure that is reported here; keep that off the terminal.
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())


@dataclass(frozen=True)
class _Table:
    name: str
    header: list[str] | None
    sample: list[list[str]]
    delimiter: str
    lines: Iterator[str]  # from the first example on
    above: int  # how many lines come before those


def read_csv(path: Path, label: str | None) -> Contents:
    name = path.name
    with reading(name, "a CSV file"):
        file = io.BytesIO(_utf8(path))
        size = len(file.getvalue())
        with io.TextIOWrapper(file, "utf-8", newline="") as lines:
            table = _table(lines, name)
            columns = find_columns(table.header, table.sample, label, name)
            _refuse_thousands(table, columns)
            values, texts = [], list[list[str]]()
            for own_values, own_texts in _batches(table, columns):
                progress.report(f"Reading {name}", min(1, file.tell() / size))
                values.append(own_values)
                texts += own_texts
    rows, labels, notes = _joined(values), None, list(columns.notes)
    if _ends_in_totals(rows):
        rows = rows[:-1]
        notes.append(f"Line {texts.pop()[0]} holds the columns' totals, and was left out.")
    which = _label_column(columns, texts, name) if columns.labels else None
    if which is not None:
        column = columns.labels[which]
        if column in columns.numbers:
            rows = rows[:, 1:] if which == 0 else rows[:, :-1]
        labels = _labels([(line, own[which].strip()) for line, *own in texts], name)
        notes.append(f"The labels are in column {columns.titles[column]}.")
    elif not square_shape(rows.shape[1]):
        raise InputError(
            f"{name} has {rows.shape[1]} values in a row, which is no square number of pixels. "
            "Put one example in each row, and name a column of labels with --variable NAME."
        )
    return Contents(name, {"train": Part(upright(rows, "C"), labels)}, True, tuple(notes))


def _utf8(path: Path) -> bytes:
    """The unpacked file, which may be in any of the encodings that Excel offers."""
    from bs4.dammit import UnicodeDammit

    require_room(path.name, 4 * path.stat().st_size)
    content = io.BytesIO()
    with unpacked(path) as file:
        while content.write(file.read(1 << 22)):
            progress.check()
            require_room(path.name, 4 * content.tell())  # a gzipped file's size says little
    # It goes by the byte-order mark and then by this order, where a detector would guess.
    decoded = UnicodeDammit(content.getvalue(), user_encodings=["utf-8", "cp1252"])
    if decoded.unicode_markup is None or decoded.contains_replacement_characters:
        raise InputError(f"{path.name} is not text in a known encoding. Save it as CSV UTF-8.")
    return decoded.unicode_markup.encode()


def _rows(lines: Iterator[str], delimiter: str, above: int = 0) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    for cells in reader:
        if any(map(str.strip, cells)):
            yield above + reader.line_num, cells


def _is_example(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell.strip()]
    return len(filled) >= 4 and sum(map(is_numeric, filled)) > len(filled) / 2


def _is_numbering(cells: list[str]) -> bool:
    """The header that pandas gives to unnamed columns."""
    values = [int(cell) for cell in cells if cell.strip().isdecimal()]
    counts = any(values == list(range(start, start + len(values))) for start in (0, 1))
    return counts and len(values) >= max(4, len(cells) - 3)


def _table(lines: Iterator[str], name: str) -> _Table:
    head, size = list[str](), 0
    for line in islice(lines, SAMPLE_LINES):
        head.append(line)
        if (size := size + len(line)) > SAMPLE_CHARACTERS and len(head) > 10:
            break
    for delimiter in DELIMITERS:
        if not any(delimiter in line for line in head):
            continue
        numbered = list(_rows(iter(head), delimiter))
        rows = [cells for _, cells in numbered]
        start = next((i for i, cells in enumerate(rows) if _is_example(cells)), len(rows))
        start += start < len(rows) and _is_numbering(rows[start])
        if start < len(rows):
            width = sum(bool(cell.strip()) for cell in rows[start])
            above = (i for i in range(start) if sum(map(bool, rows[i])) > width / 2)
            top = next((i for i in above if abs(len(rows[i]) - len(rows[start])) <= 1), None)
            header = None if top is None else rows[top]
            if top is not None:  # a row of units may follow it, but a row with a number is data
                below = (i for i in range(top + 1, start) if not _is_numbering(rows[i]))
                start = next((i for i in below if any(map(is_numeric, rows[i]))), start)
            past = numbered[start - 1][0] if start else 0
            return _Table(name, header, rows[start:], delimiter, chain(head[past:], lines), past)
    raise InputError(f"{name} holds no examples. Each row must be one, of at least 4 numbers.")


def _refuse_thousands(table: _Table, columns: Columns) -> None:
    """1,234 beside 987 may be a decimal or a thousand."""
    pixels = [i for i in columns.numbers if i not in columns.labels]
    cells = [row[i].strip() for row in table.sample[:20] for i in pixels if i < len(row)]
    marked = [cell for cell in cells if "," in cell or "." in cell]
    if (
        marked
        and all(re.fullmatch(r"-?[1-9]\d{0,2}([.,]\d{3})+", cell) for cell in marked)
        and any(re.fullmatch(r"-?[1-9]\d\d", cell) for cell in cells)
    ):
        raise InputError(
            f"In {table.name}, {marked[0]} could be a decimal or hold a thousands separator. "
            "Save the numbers without thousands separators."
        )


def _batches(table: _Table, columns: Columns) -> Iterator[tuple[Array, list[list[str]]]]:
    """The pixels of some rows, and for each its line's number and its possible labels."""
    above, delimiter = table.above, table.delimiter
    while lines := list(islice(table.lines, max(1, CELLS // len(columns.numbers)))):
        # NumPy splits regular lines several times as fast as the csv module does.
        regular = not columns.empty and all(
            line.count(delimiter) == columns.width - 1 and '"' not in line for line in lines
        )
        if regular and (values := _parsed(lines, delimiter, columns.numbers)) is not None:
            reach = max(columns.labels, default=0) + 1
            batch = [(i, line.split(delimiter, reach)) for i, line in enumerate(lines, above + 1)]
        elif batch := list(islice(_rows(chain(lines, table.lines), delimiter, above), len(lines))):
            values = _numbers(batch, columns, table.name)
        else:
            return
        yield values, [[str(line), *(cells[i] for i in columns.labels)] for line, cells in batch]
        above = batch[-1][0]


def _parsed(lines: list[str], delimiter: str, wanted: list[int] | None = None) -> Array | None:
    """None unless they are all finite numbers."""
    text = "".join(lines)
    whole = not any(mark in text for mark in ".eEnN")  # several times faster to read
    try:
        kind = np.int64 if whole else float
        values = np.loadtxt(lines, kind, None, delimiter, usecols=wanted, ndmin=2)
    except ValueError:
        return None
    if not np.abs(values).max() < 1e38:
        return None
    small = values.astype(np.float32)
    return small if (small == values).all() else values


def _numbers(batch: list[Row], columns: Columns, name: str) -> Array:
    for line, cells in batch:
        spare = cells[columns.width :] + [cells[i] for i in columns.empty if i < len(cells)]
        if len(cells) < columns.needed or any(map(str.strip, spare)):
            raise InputError(
                f"Line {line} of {name} has {sum(map(bool, cells))} values where the others have "
                f"{columns.width - len(columns.empty)}. It may be cut short: mend or remove it."
            )
    pick = itemgetter(*columns.numbers)
    lines = [";".join(pick(cells)).replace(",", ".").replace("−", "-") for _, cells in batch]
    values = _parsed(lines, ";")
    if values is None or values.shape[1] != len(columns.numbers):
        _blame(batch, columns, name)
    return values


def _joined(batches: list[Array]) -> Array:
    """Empties the list as it goes, so that the table is never in memory twice."""
    precision = np.result_type(*{batch.dtype for batch in batches})
    rows = np.empty((sum(map(len, batches)), batches[0].shape[1]), precision)
    end = len(rows)
    while batches:
        start = end - len(batches[-1])
        rows[start:end], end = batches.pop(), start
    return rows


def _ends_in_totals(rows: Array) -> bool:
    sums = rows[:-1].sum(0, dtype=np.float64)
    return len(rows) > 3 and bool(sums.any()) and np.allclose(rows[-1], sums, 1e-3, 0)


def _blame(batch: list[Row], columns: Columns, name: str) -> NoReturn:
    for line, cells in batch:
        for i in columns.numbers:
            value, place = number(cells[i]), f"Line {line} of {name}, column {columns.titles[i]}"
            if not cells[i].strip():
                raise InputError(f"{place}, is empty. Fill it in, or remove the line.")
            if value is None or not abs(value) < 1e38:
                raise InputError(f'{place}, holds "{cells[i]}", which is not a finite number.')
    raise ValueError("a number that NumPy does not read")


def _label_column(columns: Columns, texts: list[list[str]], name: str) -> int:
    """Which of the possible columns holds the labels: whole numbers that keep coming back."""
    if len(columns.labels) == 1:
        return 0
    kinds = []
    for which in (1, 2):
        values = np.array([number(row[which]) for row in texts])
        counts = np.unique(values, return_counts=True)[1]
        fits = (values == np.rint(values)).all() and counts.max() <= 0.8 * len(values)
        kinds.append(len(counts) if fits else np.inf)
    if min(kinds) < max(kinds) / 2 and min(kinds) < len(texts):
        return int(np.argmin(kinds))
    titles = [columns.titles[i] for i in columns.labels]
    raise AmbiguousData(
        f"The first or the last column of {name} could hold the labels.",
        naming(titles, "labels in column"),
    )


def _labels(texts: list[tuple[str, str]], name: str) -> Array:
    """Integers, if writing them as integers loses nothing. Otherwise the user's own text."""
    for line, text in texts:
        if not text:
            raise InputError(f"Line {line} of {name} has no label. Fill it in, or remove the line.")
    distinct = {text for _, text in texts}
    whole = r"[-+]?((0|[1-9]\d{0,14})([.,]0*)?|\d([.,]\d+)?[eE]\+?\d\d?)"
    values = {text: number(text) or 0.0 for text in distinct if re.fullmatch(whole, text)}
    if len(values) == len(distinct) and all(
        v.is_integer() and abs(v) < 1e15 for v in values.values()
    ):
        return np.array([values[text] for _, text in texts], np.int64)
    return np.array([text for _, text in texts])
