"""CSV files. Their first lines show the delimiter and the header, and NumPy reads the rest."""

import csv
import io
import logging
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median, mode

import numpy as np

from uflviz import progress
from uflviz.arrays import Array
from uflviz.data.origin import Origin
from uflviz.data.readers.columns import (
    LABEL_TITLES,
    MISSING,
    Table,
    compact,
    from_table,
    is_monotonic,
    number,
    to_numbers,
)
from uflviz.data.readers.contents import Contents, reading, require_room
from uflviz.data.readers.signatures import unpacked
from uflviz.errors import InputError

DELIMITERS = ";\t,| "  # the comma comes late, because it may be a decimal mark
SAMPLE = 60  # rows from which the table's form is worked out

# The decoder also logs the failure that is reported here; keep that off the terminal.
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())


def read_table(path: Path, origin: Origin) -> Contents:
    """Return the examples and the labels of a CSV file, gzipped or not."""
    with reading(path.name, "a CSV file"):
        table = _parse(_utf8(path), path.name, origin)
    return from_table(table, origin)


def _utf8(path: Path) -> bytes:
    """Return the unpacked file as UTF-8. It may be in any of the encodings that Excel offers."""
    from bs4.dammit import UnicodeDammit

    content = io.BytesIO()
    require_room(path.name, 4 * path.stat().st_size)
    with unpacked(path) as file:
        while content.write(file.read(1 << 22)):
            progress.check()
            require_room(path.name, 4 * content.tell())  # a gzipped file's size says little
    decoded = UnicodeDammit(content.getvalue(), user_encodings=["utf-8", "cp1252"])
    if decoded.unicode_markup is None or decoded.contains_replacement_characters:
        raise InputError(f"{path.name} is not text in a known encoding. Save it as CSV UTF-8.")
    return decoded.unicode_markup.encode()


def _lines(content: bytes, name: str) -> Iterator[str]:
    with io.TextIOWrapper(stream := io.BytesIO(content), "utf-8") as file:
        while lines := file.readlines(1 << 18):
            progress.report(f"Reading {name}", stream.tell() / len(content))
            yield from lines


def _rows(lines: Iterable[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Yield the line number and the cells of each row that is not empty."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    for cells in reader:
        if any(cells := list(map(str.strip, cells))):
            yield reader.line_num, cells


def _is_numeric(cell: str) -> bool:
    """Return whether it is meant as a number, even one with thousands separators."""
    return number(cell) is not None or bool(re.fullmatch(r"-?\d[\d.,'\xa0\u202f]*", cell))


def _delimiter(lines: list[str]) -> str:
    """Return the delimiter that leaves the largest share of the cells as numbers."""

    def share(delimiter: str) -> float:
        cells = [cell for _, row in _rows(lines, delimiter) for cell in row if cell]
        return sum(number(cell) is not None for cell in cells) / max(1, len(cells))

    used = [own for own in DELIMITERS if 2 * sum(own in line for line in lines) >= len(lines)]
    return max(used or ",", key=share)


def _is_header(row: list[str], below: list[list[str]]) -> bool:
    """Return whether a row of numbers counts its columns, or is an axis such as wavelengths."""

    def numbers(cells: list[str]) -> list[float]:
        return [value for value in map(number, cells) if value is not None]

    own, others = numbers(row), [numbers(cells) or [0] for cells in below[:20]]
    # pandas gives the title 0 to a column of labels that is joined on at either end.
    for run in (own, own[:-1], own[1:]):
        if len(run) >= 3 + (run != own) and run[0] in (0, 1) and (np.diff(run) == 1).all():
            return not any(len(cells) > 2 and (np.diff(cells) == 1).all() for cells in others)
    if LABEL_TITLES & {cell.lower() for cell in row} - {c.lower() for r in below for c in r}:
        return True
    if len(own) < 4 or not others or not is_monotonic(own):
        return False
    return min(own) > max(map(max, others)) or (len(own) > 7 and not any(map(is_monotonic, others)))


def _find_header(rows: list[list[str]], header: bool | None) -> tuple[int | None, int]:
    """Return the index of the header's row, if there is one, and that of the first example."""
    counts = [sum(map(_is_numeric, row)) for row in rows]
    usual = median([count for count in counts if count] or [0])
    start = next((i for i, count in enumerate(counts) if count > usual / 2), len(rows))
    if start == len(rows):
        return None, start
    filled = sum(map(bool, rows[start]))
    above = (i for i in range(start) if sum(map(bool, rows[i])) > filled / 2)
    top = next((i for i in above if abs(len(rows[i]) - len(rows[start])) <= 1), None)
    if header is False:
        return None, start if top is None else top
    if top is None and header:
        return start, start + 1
    if _is_header(rows[start], rows[start + 1 :]) and (top is None or counts[start] > 3):
        return start if top is None else top, start + 1
    if top is not None:  # a row of units may follow the header, but a row with a number is data
        start = next(i for i in range(top + 1, start + 1) if counts[i])
    return top, start


def _titles(header: list[str], sample: list[list[str]], name: str) -> list[str]:
    """Return a title for each column, which is empty where the header gives none."""
    width = len(sample[0])
    if header and header[0].startswith("# " if len(header) == width else "#"):  # as NumPy writes
        header = [*filter(None, [header[0][1:].strip()]), *header[1:]]
    if header and len(header) == width - 1 and any(row[-1] for row in sample):
        return ["", *header]  # R gives no title to its column of row names
    if any(header[width:]):
        raise InputError(f"{name} has more titles than its rows have values. Is it cut short?")
    return (header + [""] * width)[:width]


def _refuse_thousands(cells: list[str], delimiter: str, name: str) -> None:
    """Refuse 1,234 beside 987 or 0.5, where it may be a decimal or a thousand."""
    for mark, other in [(",", "."), (".", ",")][: 1 + (delimiter == ";")]:
        marked = [cell for cell in cells if mark in cell]
        if (
            marked
            and all(re.fullmatch(r"-?[1-9]\d{0,2}([.,]\d{3})+", cell) for cell in marked)
            and any(other in cell or re.fullmatch(r"-?[1-9]\d\d", cell) for cell in cells)
        ):
            raise InputError(
                f"In {name}, {marked[0]} could be a decimal or hold a thousands separator. "
                "Save the numbers without thousands separators."
            )


def _parse(content: bytes, name: str, origin: Origin) -> Table:
    delimiter = _delimiter([*islice(filter(str.strip, _lines(content, name)), SAMPLE)][-5:])
    head = list(islice(_rows(_lines(content, name), delimiter), SAMPLE))
    rows = [cells for _, cells in head]
    top, start = _find_header(rows, origin.header)
    if start == len(rows):
        raise InputError(f"{name} holds no examples. Each row must be one, and hold numbers.")
    width = mode(map(len, rows[start:]))
    sample = [row for row in rows[start:] if len(row) == width]
    titles = _titles([] if top is None else rows[top], sample, name)
    # A stray word in a column of numbers does not make it text: that is a fault to report.
    words = [
        i
        for i, column in enumerate(zip(*sample, strict=True))
        if 2 * sum(not _is_numeric(c) and c.lower() not in MISSING for c in column) > len(column)
    ]
    used = [i for i in range(width) if titles[i] or any(row[i] for row in sample)]
    named = [
        i
        for i in used
        if titles[i].lower() in LABEL_TITLES or origin.variable in (titles[i], f"{i + 1}")
    ]
    numeric = sorted({*used} - {*words, *named})
    cells = [row[i] for row in sample[:20] for i in numeric]
    _refuse_thousands(cells, delimiter, name)
    skipped = head[start - 1][0] if start else 0

    def body() -> Iterator[tuple[int, list[str]]]:
        return islice(_rows(_lines(content, name), delimiter), start, None)

    def locate(row: int, column: int) -> tuple[str, str]:
        line, cells = next(islice(body(), row, None))
        return f"Line {line}", cells[column]

    texts: dict[int, list[str]] = {i: [] for i in (*words, *named)}
    try:
        lines = islice(_lines(content, name), skipped, None)
        values = _read_plain(lines, delimiter, width, texts, cells)
    except ValueError:
        texts = {i: [] for i in texts}
        values = np.array([*_read_spelled(body(), name, width, used, texts)])
    values = compact(values)
    for i, own in texts.items():
        values[:, i] = to_numbers(own)
    return Table(name, None if top is None else titles, values, used, words, texts, locate)


def _read_plain(
    lines: Iterable[str], delimiter: str, width: int, texts: dict[int, list[str]], sample: list[str]
) -> Array:
    """Return the table's numbers, and add its other cells to `texts`.

    NumPy's reader is quick, but raises ValueError at empty cells, rare spellings and faults.
    """
    has_commas = delimiter != "," and any("," in cell for cell in sample)
    swap = str.maketrans(",.", ".,") if has_commas else {}
    is_whole = all(cell.lstrip("-").isdigit() for cell in sample)

    def keep(column: list[str], cell: str) -> int:
        column.append(cell.strip().translate(swap))
        if '"' in cell:
            raise ValueError("a quotation mark after padding")
        return 0

    values: Array = np.loadtxt(
        (line.translate(swap) for line in lines) if swap else lines,
        np.int32 if is_whole else float,  # whole numbers are read much faster
        comments=None,
        delimiter=None if delimiter == " " else delimiter,
        quotechar='"',
        converters={i: partial(keep, column) for i, column in texts.items()},
        ndmin=2,
    )
    return values.reshape(len(values), width)


def _read_spelled(
    rows: Iterable[tuple[int, list[str]]],
    name: str,
    width: int,
    used: list[int],
    texts: dict[int, list[str]],
) -> Iterator[Array]:
    """Yield each row's numbers however they are spelled, and add its other cells to `texts`."""
    blank = sorted({*range(width)} - {*used})
    for line, row in rows:
        if len(row) <= used[-1] or any(row[width:]) or any(row[i] for i in blank if i < len(row)):
            raise InputError(
                f"Line {line} of {name} has {sum(map(bool, row))} values where the others have "
                f"{len(used)}. It may be cut short: mend or remove it."
            )
        for i, column in texts.items():
            column.append(row[i])
        yield to_numbers((row + [""] * len(blank))[:width])
