"""CSV files. Their first rows show the delimiter and the header, and pandas reads the table."""

import csv
import io
import re
from functools import partial
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

import numpy as np

from uflviz.checks import require_room
from uflviz.data.readers.columns import LABEL_TITLES, is_numeric, number
from uflviz.data.readers.header import find_header, is_comment, numbers_in
from uflviz.data.readers.signatures import unpacked, watched
from uflviz.errors import InputError

DELIMITERS = ";\t,| "  # the comma comes late, because it may be a decimal mark
CELLS: Any = {"skipinitialspace": True, "na_values": [""], "keep_default_na": False}  # NA is text
PADDED = re.compile(r"0\d").match


def read_table(path: Path, header: bool | None, variable: str | None) -> Any:
    """Return a CSV file as a DataFrame whose index is the line numbers, without its empty rows."""
    import pandas as pd

    name, lines = path.name, _lines(path)
    head = list(islice(lines.values(), 300))
    head = head[: 10 + np.searchsorted(np.cumsum([*map(len, head)]), 100_000)]  # of a wide table
    sep = _delimiter(head[-5:])
    split = partial(csv.reader, delimiter=sep, skipinitialspace=True)
    reader = split(head)
    ends, rows = zip(*((reader.line_num, [*map(str.strip, row)]) for row in reader), strict=True)
    gaps = np.diff([0, *np.array([*islice(lines, len(head))])[np.array(ends) - 1]])
    example, follows_blank = max(rows[-3:], key=numbers_in), gaps > min(gaps[1:], default=0)
    titles, start = find_header([*rows], example, follows_blank, header, name)
    body = {
        at: line.rstrip()
        for at, line in islice(lines.items(), (0, *ends)[start], None)
        if not (line[0] == "#" and is_comment(next(split([line.rstrip()])), example))
    }
    # With columns enough for the longest line, pandas pads the others and refuses none.
    width = 1 + max(len(line.split()) if sep == " " else line.count(sep) for line in body.values())
    titles += [""] * (max(width, *map(len, rows[start:])) - len(titles))
    require_room(name, 24 * len(titles) * len(body))
    sample = [own[1:] for own in zip_longest(titles, *rows[start : start + 20], fillvalue="")]
    used = [i for i, cells in enumerate(sample) if titles[i] or 2 * cells.count("") < len(cells)]
    # What may be labels is read as text, so that 007 and 1.10 stay as they were written.
    texts = {i for i in used if 2 * sum(map(is_numeric, sample[i])) <= len(sample[i])}
    texts |= {i for i in used if titles[i].lower() in LABEL_TITLES or any(map(PADDED, sample[i]))}
    texts |= {i for i in used if variable in (titles[i], str(i + 1))}
    numbers, places = sorted({*used} - texts), np.array([*body])
    text = "\n".join(body.values()).encode()
    del lines, body  # a large table's text is held only once beside its numbers
    mark = _decimal_mark([cell for i in numbers for cell in sample[i]], sep, name)
    types, names = dict.fromkeys(texts, str), range(len(titles))
    options = {"sep": sep, "decimal": mark, "names": names, "dtype": types, **CELLS}
    if pd.__version__ < "3.1":  # their usual conversion is not exact
        options["float_precision"] = "round_trip"
    frame = pd.read_csv(watched(io.BytesIO(text), name, len(text)), **options)
    for _, cells in frame[numbers].select_dtypes(exclude="number").items():
        _decimal_mark([*map(str, cells.unique())], sep, name)  # a 1,000 may come after the sample
    breaks = sum(frame[i].fillna("").str.count("\n").to_numpy(int) for i in texts)  # inside quotes
    frame.index = places[np.arange(len(frame)) + np.cumsum(breaks) - breaks]
    is_long = frame.drop(columns=used).notna().any(axis=1)
    for line in frame.index[is_long | frame[numbers[-1:]].isna().any(axis=1)]:
        counts = f"{frame.loc[line].count()} values where the others have {len(used)}"
        raise InputError(f"Line {line} of {name} has {counts}. It may be cut short: mend it.")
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
    lines = enumerate(re.sub("\r\n?", "\n", decoded.unicode_markup).split("\n"), 1)
    return {at: line for at, line in lines if line.strip(DELIMITERS + '"')} or {1: "-"}


def _delimiter(lines: list[str]) -> str:
    """Return the delimiter that leaves the largest share of the cells as numbers."""

    def share(delimiter: str) -> float:
        cells = [*filter(None, (c.strip(' "') for line in lines for c in line.split(delimiter)))]
        return sum(number(cell) is not None and cell[-1] != "," for cell in cells) / len(cells)

    used = [own for own in DELIMITERS if 2 * sum(own in line for line in lines) >= len(lines)]
    return max(used or ",", key=share)


def _decimal_mark(cells: list[str], delimiter: str, name: str) -> str:
    """Return the numbers' decimal mark. Refuse 1,234 beside 987 or 0.5, as it may be a thousand."""
    for mark, other in [(",", "."), (".", ",")][: 1 + (delimiter == ";")]:
        marked = [cell for cell in cells if mark in cell]
        are_grouped = all(re.fullmatch(r"-?[1-9]\d{0,2}([.,]\d{3})+", cell) for cell in marked)
        plain = (cell for cell in cells if other in cell or re.fullmatch(r"-?[1-9]\d\d", cell))
        if marked and are_grouped and any(plain):
            problem = f"{marked[0]} could be a decimal or hold a thousands separator"
            raise InputError(f"In {name}, {problem}. Save the numbers without such separators.")
    return "," if any("," in cell for cell in cells) else "."
