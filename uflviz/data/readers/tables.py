"""CSV files. Their first rows show the delimiter and the header, and pandas reads the table."""

import csv
import io
import logging
import re
from itertools import islice, zip_longest
from pathlib import Path
from statistics import median, mode
from typing import Any

import numpy as np

from uflviz import progress
from uflviz.data.readers.columns import LABEL_TITLES, is_monotonic, is_numeric, number
from uflviz.data.readers.contents import require_room
from uflviz.data.readers.signatures import unpacked
from uflviz.errors import InputError

DELIMITERS = ";\t,| "  # the comma comes late, because it may be a decimal mark

# The decoder also logs the failure that is reported here; keep that off the terminal.
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())


def read_table(path: Path, header: bool | None, variable: str | None) -> Any:
    """Return a CSV file as a DataFrame whose index is the line numbers, without its empty rows."""
    import pandas as pd

    name, lines = path.name, _lines(path)
    head = [*lines.values()][: np.clip(10**6 // max(map(len, lines.values())), 20, 300)]
    sep = _delimiter(head[-5:])
    reader = csv.reader(head, delimiter=sep, skipinitialspace=True)
    ends, rows = zip(*((reader.line_num, [*map(str.strip, row)]) for row in reader), strict=True)
    titles, start = _header([*rows], header, name)
    body = {at: line.rstrip() for at, line in islice(lines.items(), (0, *ends)[start], None)}
    width = 1 + max(len(line.split()) if sep == " " else line.count(sep) for line in body.values())
    titles += [""] * (max(width, *map(len, rows[start:])) - len(titles))
    require_room(name, 24 * len(titles) * len(body))
    sample = [own[1:] for own in zip_longest(titles, *rows[start : start + 20], fillvalue="")]
    used = [i for i, cells in enumerate(sample) if titles[i] or 2 * cells.count("") < len(cells)]
    numbers = [
        i
        for i in used
        if 2 * sum(map(is_numeric, sample[i])) > len(sample[i])
        # What may be labels is read as text, so that 007 and 1.10 stay as they were written.
        and not (titles[i].lower() in LABEL_TITLES or variable in (titles[i], str(i + 1)))
        and not re.search(r" 0\d", " ".join(("", *sample[i])))
    ]
    texts = {*used} - {*numbers}
    chunks = []
    for chunk in pd.read_csv(
        io.BytesIO("\n".join(body.values()).encode()),
        sep=sep,
        decimal=_decimal_mark([cell for i in numbers for cell in sample[i]], sep, name),
        names=range(len(titles)),
        dtype=dict.fromkeys(texts, str),
        skipinitialspace=True,
        na_values=[""],
        keep_default_na=False,  # NA may be a label
        chunksize=1000 + 10**6 // len(titles),
        low_memory=False,
    ):
        progress.report(f"Reading {name}", chunk.index[-1] / len(body))
        chunks.append(chunk)
    frame = pd.concat(chunks)
    breaks = sum(frame[i].str.count("\n").fillna(0).to_numpy(int) for i in texts)  # inside quotes
    frame.index = np.array([*body])[np.arange(len(frame)) + np.cumsum(breaks) - breaks]
    is_long = frame.drop(columns=used).notna().any(axis=1)
    for line in frame.index[is_long | frame[numbers[-1:]].isna().any(axis=1)]:
        raise InputError(
            f"Line {line} of {name} has {frame.loc[line].count()} values where the others have "
            f"{len(used)}. It may be cut short: mend or remove it."
        )
    return frame.set_axis(titles, axis=1)


def _lines(path: Path) -> dict[int, str]:
    """Return each line that holds anything, by its number. The file may be in Excel's encodings."""
    from bs4.dammit import UnicodeDammit

    content = io.BytesIO()
    with unpacked(path) as file:
        while content.write(file.read(1 << 22)):  # a gzipped file's size says little
            require_room(path.name, 4 * max(content.tell(), path.stat().st_size))
    decoded = UnicodeDammit(content.getvalue(), user_encodings=["utf-8", "cp1252"])
    if decoded.unicode_markup is None or decoded.contains_replacement_characters:
        raise InputError(f"{path.name} is not text in a known encoding. Save it as CSV UTF-8.")
    lines = enumerate(re.split(r"\r\n?|\n", decoded.unicode_markup), 1)
    return {place: line for place, line in lines if line.strip(DELIMITERS + '"')} or {1: "-"}


def _delimiter(lines: list[str]) -> str:
    """Return the delimiter that leaves the largest share of the cells as numbers."""

    def share(delimiter: str) -> float:
        cells = [cell.strip(' "') for line in lines for cell in line.split(delimiter)]
        return sum(number(cell) is not None and cell[-1] != "," for cell in cells) / sum(
            map(bool, cells)
        )

    used = [own for own in DELIMITERS if 2 * sum(own in line for line in lines) >= len(lines)]
    return max(used or ",", key=share)


def _header(rows: list[list[str]], header: bool | None, name: str) -> tuple[list[str], int]:
    """Return the columns' titles, if there are any, and the index of the first example's row."""
    counts = [sum(map(is_numeric, row)) for row in rows]
    usual = median([count for count in counts if count] or [0])
    start = next((i for i, count in enumerate(counts) if count > usual / 2), 0)
    # A row above the numbers holds their titles if it is about as wide and as full as they are.
    above = (i for i in range(start) if 2 * sum(map(bool, rows[i])) > sum(map(bool, rows[start])))
    top = next((i for i in above if abs(len(rows[i]) - len(rows[start])) <= 1), start)
    if header is False:
        start = top
    elif (header and top == start) or (
        _is_header(rows[start], rows[start + 1 :]) and (top == start or counts[start] > 3)
    ):
        start += 1
    elif top < start:  # a row of units may follow the header, but a row with a number is data
        start = next(i for i in range(top + 1, start + 1) if counts[i])
    if not any(counts[start:]):
        raise InputError(f"{name} holds no examples. Each row must be one, and hold numbers.")
    titles, width = rows[top] if top < start else [], mode(map(len, rows[start:]))
    if titles and titles[0].startswith("# " if len(titles) == width else "#"):  # as NumPy writes
        titles = [*filter(None, [titles[0][1:].strip()]), *titles[1:]]
    has_row_names = titles and len(titles) == width - 1 and any(row[-1] for row in rows[start:])
    return [""] * bool(has_row_names) + titles, start  # R gives no title to its row names


def _is_header(row: list[str], below: list[list[str]]) -> bool:
    """Return whether a row of numbers counts its columns, or is an axis such as wavelengths."""
    own, *others = ([x for x in map(number, r) if x is not None] or [0] for r in [row, *below[:20]])
    # pandas gives the title 0 to a column of labels that is joined on at either end.
    for run in (own, own[:-1], own[1:]):
        if len(run) >= 3 + (run != own) and run[0] in (0, 1) and (np.diff(run) == 1).all():
            return not any(len(cells) > 2 and (np.diff(cells) == 1).all() for cells in others)
    if LABEL_TITLES & {cell.lower() for cell in row} - {c.lower() for r in below for c in r}:
        return True
    if len(own) < 4 or not others or not is_monotonic(own):
        return False
    return min(own) > max(map(max, others)) or (len(own) > 7 and not any(map(is_monotonic, others)))


def _decimal_mark(cells: list[str], delimiter: str, name: str) -> str:
    """Return the numbers' decimal mark. Refuse 1,234 beside 987 or 0.5, as it may be a thousand."""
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
    return "," if any("," in cell for cell in cells) else "."
