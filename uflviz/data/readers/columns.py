"""Which columns of a table or a DataFrame are features, which holds labels, and which neither."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from math import prod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from uflviz.arrays import Array
from uflviz.data.origin import AmbiguousData, Origin, Reading, naming
from uflviz.data.readers.contents import Contents
from uflviz.data.readers.labels import LABEL_WORDS, has_fractions, labelled_part
from uflviz.data.shapes import square_shape, to_examples
from uflviz.errors import InputError

LABEL_TITLES = LABEL_WORDS | {"digit", "category", "species"}
INDEX_TITLES = {"", "id", "index", "unnamed: 0", "#", "no", "no.", "row"}
MISSING = {"", "na", "nan", "n/a", "#n/a", "null", "none", "?", "-"}
NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
FEW = 20  # rows, columns or classes; among so few, a pattern may be chance


@dataclass(frozen=True)
class Table:
    """The cells of a CSV file or a DataFrame, below its header."""

    name: str
    header: list[str] | None
    values: Array  # (rows, columns), with NaN where a cell is not a number
    used: list[int]  # the columns that are not empty
    words: list[int]  # the columns of text
    texts: dict[int, list[str]]  # the cells as written, of those and of any column of labels
    locate: Callable[[int, int], tuple[str, str]]  # a cell's line in words, and its text

    def title(self, column: int) -> str:
        return (self.header and self.header[column]) or str(column + 1)

    def ask(self, problem: str, columns: list[int], *others: Reading) -> AmbiguousData:
        """Return an error that offers each of the columns as the labels."""
        titles = [self.title(i) for i in self.used]
        names = [self.title(i) if titles.count(self.title(i)) == 1 else f"{i + 1}" for i in columns]
        return AmbiguousData(problem, [*naming(names, "labels in column"), *others])


def number(cell: str) -> float | None:
    """Return the number in a cell, which may have a decimal comma or a typographic minus."""
    try:
        return None if "_" in cell else float(cell.replace(",", ".").replace("−", "-").encode())
    except ValueError:
        return None


def is_frame(value: Any) -> bool:
    """Return whether it is a pandas DataFrame, without importing pandas."""
    return hasattr(value, "iloc") and hasattr(value, "columns")


def to_numbers(cells: list[str]) -> Array:
    """Return the number in each cell, or NaN."""
    numbers = {cell: number(cell) for cell in set(cells)}
    return np.array([numbers[cell] for cell in cells], float)


def is_monotonic(values: ArrayLike) -> bool:
    """Return whether the values only rise or only fall."""
    steps = np.diff(values)
    return bool((steps > 0).all() or (steps < 0).all())


def compact(values: Array) -> Array:
    """Return the values as float32 if that loses nothing, and else as float64."""
    with np.errstate(over="ignore"):
        small = values.astype(np.float32)
    return (
        small if ((small == values) | np.isnan(small)).all() else values.astype(float, copy=False)
    )


def from_frame(frame: Any, name: str, origin: Origin, labels: Array | None = None) -> Contents:
    """Return the examples of a DataFrame. Without `labels`, they are looked for in its columns."""
    if frame.empty:
        raise InputError(f"{name} holds no examples: its shape is {frame.shape}.")
    values, used = np.empty(frame.shape), list(range(frame.shape[1]))
    texts = {
        i: [
            "" if missing else str(cell)
            for cell, missing in zip(column, column.isna(), strict=True)
        ]
        for i in used
        if (column := frame.iloc[:, i]).dtype.kind not in "biuf"
    }
    for i in used:
        own = frame.iloc[:, i]
        values[:, i] = to_numbers(texts[i]) if i in texts else own.to_numpy(float, na_value=np.nan)
    words = [i for i in texts if np.isnan(values[:, i]).mean() > 0.5]

    def locate(row: int, column: int) -> tuple[str, str]:
        return f"Row {frame.index[row]}", str(frame.iloc[row, column])

    table = Table(name, list(map(str, frame.columns)), compact(values), used, words, texts, locate)
    return from_table(table, origin, labels)


def from_table(table: Table, origin: Origin, labels: Array | None = None) -> Contents:
    """Return the table's examples, with a note on each row and column that is not part of them."""
    notes = ["The table has a header."] if table.header else []
    if labels is None and _ends_in_totals(table):
        place = table.locate(len(table.values) - 1, table.used[0])[0]
        notes.append(f"{place} holds the columns' totals, and was left out.")
        table = replace(table, values=table.values[:-1])
    index = _index_columns(table, origin)
    features = [i for i in table.used if i not in table.words + index]
    column = None
    if origin.examples_in == "columns":
        origin.refuse(f"{table.name}, whose examples are its columns", "variable")
    elif labels is None:
        column = _named_labels(table, index, features, origin)
        column = _unnamed_labels(table, features, origin) if column is None else column
    if column is not None:
        labels, features = _labels(table, column), [i for i in features if i != column]
        notes.append(f"The labels are in column {table.title(column)}.")
    others = [i for i in features if table.title(i).lower() not in LABEL_TITLES]
    if others[3:] and _are_numbered([table.title(i) for i in others]):
        features = others  # a target of fractions is not one more pixel
    if not features:
        raise InputError(f"{table.name} has no columns of numbers to learn from.")
    titles = [table.title(i) for i in features]
    if _are_numbered(titles) and all(re.fullmatch(r"\D+\d+", title) for title in titles):
        # Sorted as text, pixel10 comes before pixel2.
        features.sort(key=lambda i: int(re.sub(r"\D", "", table.title(i))))
    if left_out := [table.title(i) for i in sorted({*table.used} - {*features, column})]:
        notes.append(f"Columns left out: {', '.join(left_out)}.")
    rows = table.values.take(features, 1)
    for row, i in np.argwhere(~(np.abs(rows) < 1e38))[:1]:
        line, cell = table.locate(row, features[i])
        place = f"{line} of {table.name}, column {table.title(features[i])},"
        fault = f'holds "{cell}", which is not a finite number' if cell else "is empty"
        raise InputError(f"{place} {fault}. Fill it in, or remove the row.")
    titles = [table.title(i) for i in features]
    if origin.examples_in == "columns":
        in_order = [is_monotonic(own) for own in rows.T]
        has_axis = in_order[0] and not all(in_order)
        notes += [f"Column {titles[0]} holds the samples' positions."] * has_axis
        titles = [str(at) for at in (rows[:, 0] if has_axis else range(len(rows)))]
        rows, origin = rows.T[int(has_axis) :], replace(origin, examples_in="rows")
    return replace(from_rows(rows, titles, labels, table.name, origin), notes=tuple(notes))


def from_rows(
    rows: Array, titles: list[str], labels: Array | None, name: str, origin: Origin
) -> Contents:
    """Return the rows as records if their columns have names, and else as signals or pictures."""
    names = positions = None
    if origin.examples_in != "columns" and (len(titles) > 1 or labels is not None):
        origin = replace(origin, examples_in="rows")
        if not _are_numbered(titles):
            names = None if origin.shape else np.array(titles)
        elif len(origin.shape or ()) < 2:
            positions = _positions(titles)
        if names is not None or positions is not None:
            origin = replace(origin, shape=origin.shape or (len(titles),))
    images, ready, _ = to_examples(rows, name, origin)
    parts = {"train": labelled_part(images, labels, name)}
    return Contents(name, parts, ready, feature_names=names, positions=positions)


def _are_numbered(titles: list[str]) -> bool:
    """Return whether the titles differ only in their numbers, as pixel1 and pixel2 do."""
    stems = {"0" if number(title) is not None else NUMBER.sub("0", title) for title in titles}
    return len(stems) == 1 and "0" in stems.pop()


def _positions(titles: list[str]) -> Array | None:
    """Return the number in each title, such as a wavelength, unless they only count the columns."""
    found = [[title] if number(title) is not None else NUMBER.findall(title) for title in titles]
    positions = np.array([number(own[0]) for own in found], float)
    counts = (np.diff(positions) == 1).all() and positions[0] <= 4  # other columns may come first
    return positions if len(found[0]) == 1 and is_monotonic(positions) and not counts else None


def _ends_in_totals(table: Table) -> bool:
    values = table.values
    sums = values[:-1].sum(0, dtype=np.float64)
    summed = np.isfinite(sums) & np.isfinite(values[-1])
    summed[list(table.texts)] = False
    enough = len(values) > 3 and np.count_nonzero(sums[summed]) > 1
    return bool(enough and np.allclose(values[-1, summed], sums[summed], 1e-3, 0))


def _index_columns(table: Table, origin: Origin) -> list[int]:
    """Return the leading columns that only name or count the rows."""
    index = [i for i in table.used[:1] if table.header and table.header[i].lower() in INDEX_TITLES]
    rest = [i for i in table.used if i not in index and i not in table.texts]
    if rest[1:] and not _is_one_example(len(rest), origin) and len(table.values) > FEW:
        first = table.values[:, rest[0]]
        index += rest[:1] if first[0] in (0, 1) and (np.diff(first) == 1).all() else []
    return index


def _is_one_example(columns: int, origin: Origin) -> bool:
    return columns == prod(origin.shape) if origin.shape else bool(square_shape(columns))


def _is_fractional(table: Table, column: int) -> bool:
    """Return whether it holds fractions. A column with both 1.1 and 1.10 holds names instead."""
    values = table.values[:, column]
    spellings = {text for text in table.texts.get(column, ())[: len(values)] if NUMBER.match(text)}
    are_names = column in table.words or len(np.unique(values)) < len(spellings) <= FEW
    return has_fractions(values[np.isfinite(values)]) and not are_names


def _named_labels(
    table: Table, index: list[int], features: list[int], origin: Origin
) -> int | None:
    """Return the column that the user chose, or has a title like "label", or holds text."""
    name, used = table.name, table.used
    if chosen := origin.variable:
        found = [i for i in used if chosen == table.title(i)]
        found = found if len(found) == 1 else [i for i in used if chosen == str(i + 1)]
        if not found:
            likely = sorted({used[0], *table.words, used[-1]})
            raise table.ask(f"{name} has no column {chosen}.", likely)
        if _is_fractional(table, found[0]):
            raise InputError(f"Column {chosen} of {name} holds fractions, which are not classes.")
        return found[0]
    titles = {i: table.title(i).lower() for i in used}
    wanted = LABEL_TITLES - ({"y"} if "x" in titles.values() else set())
    found = [i for i in used if titles[i] in wanted and not _is_fractional(table, i)]
    if origin.shape and _is_one_example(len(features), origin):
        found = [i for i in found if i not in features]
    rows = len(table.values)
    repeating = [i for i in table.words if rows <= FEW or len({*table.texts[i][:rows]}) < rows]
    found = found or [i for i in repeating if i not in index]
    if len(found) > 1:
        raise table.ask(f"Several columns of {name} could hold the labels.", found)
    return found[0] if found else None


def _unnamed_labels(table: Table, features: list[int], origin: Origin) -> int | None:
    """Return the first or the last of the numbered columns, if it holds labels."""
    titles = [table.title(i) for i in features]
    if len(features) < 4 or not _are_numbered(titles[1:-1]):
        return None
    ends = [i for i in (features[0], features[-1]) if not _is_fractional(table, i)]
    odd = [i for i in ends if not _are_numbered([table.title(i), titles[1]])]
    odd = odd or [i for i in ends if titles.count(table.title(i)) > 1 and i == features[-1]]
    has_spare = _is_one_example(len(features) - 1, origin)
    if _is_one_example(len(features), origin) and (origin.shape or not odd):
        return None
    if len(odd) == 1 and has_spare:  # such as "kind" beside "pixel1"
        return odd[0]
    if odd and not has_spare and len(features) <= FEW:  # a record, such as age, x1, x2, x3
        return None
    classes, rows = dict.fromkeys((features[0], features[-1]), np.inf), len(table.values)
    for i in ends:
        counts = np.unique(table.values[:, i], return_counts=True)[1]
        classes[i] = len(counts) if counts.max() <= 0.8 * rows else np.inf
    best, other = sorted(classes, key=classes.__getitem__)
    if classes[best] < min(classes[other] / 2, rows):
        beside = features[1] if best == features[0] else features[-2]
        if has_spare or (2 * classes[best] <= rows and _is_fractional(table, beside)):
            return best
    if has_spare and any(np.ptp(table.values[:, i]) for i in ends):
        problem = f"The first or the last column of {table.name} could hold labels."
        raise table.ask(problem, ends, Reading("no labels", {"shape": (len(features),)}))
    return None


def _labels(table: Table, column: int) -> Array:
    """Return integers, if writing the labels as integers loses nothing, and else their text."""
    values = table.values[:, column]
    texts = table.texts.get(column) or ["" if np.isnan(v) else f"{v:.17g}" for v in values]
    texts = texts[: len(values)]
    missing = {""} if column in table.words else MISSING
    for row in (row for row, text in enumerate(texts) if text.lower() in missing):
        line = table.locate(row, column)[0]
        raise InputError(f"{line} of {table.name} has no label. Fill it in, or remove the row.")
    whole = r"[-+]?((0|[1-9]\d{0,14})([.,]0*)?|\d([.,]\d+)?[eE]\+?\d\d?)"
    if all(re.fullmatch(whole, text) for text in set(texts)) and np.abs(values).max() < 1e15:
        return to_numbers(texts).astype(np.int64)
    return np.array(texts)
