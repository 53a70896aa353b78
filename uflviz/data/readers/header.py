"""Which of a table's first rows are notes, titles or units, and where its examples begin."""

from itertools import chain
from statistics import median, mode
from typing import Any

import numpy as np

from uflviz.data.readers.columns import LABEL_TITLES, is_monotonic, is_numeric, number
from uflviz.errors import InputError

Row = list[str]


def numbers_in(row: Row) -> int:
    return sum(map(is_numeric, row))


def is_comment(row: Row, example: Row) -> bool:
    """Return whether the row begins with # and is unlike an example. A label may begin so too."""
    if not row[0].startswith("#"):
        return False
    is_text_split_at_spaces = row[0] == "#" and len(row) != len(example)
    return is_text_split_at_spaces or 2 * numbers_in(row) <= numbers_in(example)


def find_header(
    rows: list[Row], example: Row, follows_blank: Any, header: bool | None, name: str
) -> tuple[Row, int]:
    """Return the columns' titles, if there are any, and the index of the first example's row."""
    counts = [0 if is_comment(row, example) else numbers_in(row) for row in rows]
    usual = median([count for count in counts if count][-20:] or [0])
    start = next((i for i, count in enumerate(counts) if count > usual / 2), 0)
    top = _titles_row(rows[: start + 1], follows_blank[:start])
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


def _titles_row(rows: list[Row], follows_blank: Any) -> int:
    """Return the row of titles above the last row, which holds numbers, or else that last row.

    Titles are about as wide and as full as the numbers. Notes may come before, and units after.
    """
    filled, last = [sum(map(bool, row)) for row in rows], len(rows) - 1
    full = (i for i in range(last) if 2 * filled[i] > filled[-1])
    wide = [i for i in full if abs(len(rows[i]) - len(rows[-1])) <= 1]

    def is_note(i: int) -> bool:
        if rows[i][0] == "#":
            return len(rows[i]) < len(rows[-1])
        is_pair = filled[i] == 2 and bool(rows[i][0])  # such as a setting and its value
        is_above_values = any(map(numbers_in, rows[i : max(i + 1, last - 1)]))
        return is_pair and (filled[-1] > 2 or is_above_values or any(follows_blank[i + 1 :]))

    others = [i for i in wide if not is_note(i)]
    labelled = [i for i in others if (LABEL_TITLES - {"y"}) & {*map(str.lower, rows[i])}]
    return (labelled or others or wide[-1:] or [last])[0]


def _is_header(row: Row, below: list[Row]) -> bool:
    """Return whether a row of numbers counts its columns, or is an axis such as years."""
    own, *others = ([x for x in map(number, r) if x is not None] or [0] for r in [row, *below[:20]])
    # pandas gives the title 0 to a column of labels that is joined on at either end.
    for run in (own, own[:-1], own[1:]):
        if len(run) < 3 + (run != own) or (np.diff(run) != 1).any():
            continue
        # A sensor's steady readings may follow one another as years do, but then all rows are near.
        are_years = run[0] > 999 and any(abs(x - run[0]) > 100 for x in chain(*others))
        if run[0] in (0, 1) or are_years:
            return not any(len(cells) > 2 and (np.diff(cells) == 1).all() for cells in others)
    if any(cell.lower() in LABEL_TITLES and cell not in chain(*below) for cell in row):
        return True
    if len(own) < 4 or not others or not is_monotonic(own):
        return False
    return min(own) > max(map(max, others)) or (len(own) > 7 and not any(map(is_monotonic, others)))
