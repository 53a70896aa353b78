"""Which columns of a DataFrame are features, which holds the labels, and which are neither."""

import re
from dataclasses import replace
from math import prod
from operator import itemgetter
from typing import Any

import numpy as np

from uflviz.arrays import Array
from uflviz.checks import real_array
from uflviz.data.origin import AmbiguousData, Origin, Reading, naming
from uflviz.data.readers.contents import Contents
from uflviz.data.readers.labels import LABEL_WORDS, has_fractions
from uflviz.data.shapes import SMALLEST_SIDE, from_array, square_shape
from uflviz.errors import InputError
from uflviz.progress import blocks

LABEL_TITLES = LABEL_WORDS | {"digit", "category", "species"}
UNTITLED = {"", "unnamed: 0"}
INDEX_TITLES = {"id", "index", "#", "no", "no.", "row"}
TRUTHS = {"false": "0", "true": "1"}
MISSING = {"", "na", "nan", "n/a", "#n/a", "null", "none", "?", "-"}
NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
GROUPED = re.compile(r"-?\d+([.,'\s]\d{3})+([.,]\d+)?")  # with thousands separators
WHOLE = re.compile(r"[-+]?((0|[1-9]\d*)([.,]0*)?|\d([.,]\d+)?[eE]\+?\d+)")  # 7.0, but not 007
FEW = 20  # rows, columns or classes; among so few, a pattern may be chance


class Column:
    """A column's `values`, with NaN for a cell that is no number, and any `texts` as written."""

    def __init__(self, cells: Any, place: int, is_repeated: bool) -> None:
        self.place, self.title = str(place), str(cells.name).strip() or str(place)
        self.name = self.place if is_repeated else self.title  # as --variable takes it
        self.header = str(cells.name).strip().lower()  # empty if the table gives it no title
        is_plain = cells.dtype.kind in "biuf"
        if cells.dtype.kind == "c":
            real_array(cells, f"Column {self.title}")  # which refuses it
        self.texts = [] if is_plain else cells.astype("string").fillna("").str.strip().tolist()
        self.are_truths = not is_plain and all(text.lower() in TRUTHS for text in self.texts)
        texts = [TRUTHS[text.lower()] for text in self.texts] if self.are_truths else self.texts
        precision = np.int64 if cells.dtype == np.int64 else float  # a large table is not copied
        self.values: Array = np.asarray([*map(number, texts)] or cells, precision)
        # A stray word among numbers does not make the column text: that is a fault to report.
        are_words = [not is_numeric(text) for text in texts if text.lower() not in MISSING]
        self.has_words, self.is_text = any(are_words), sum(are_words) > len(are_words) / 2

    def has_fractions(self) -> bool:
        """Return whether it holds fractions. With both 1.1 and 1.10 it holds names instead."""
        are_names = len(np.unique(self.values)) < len({*filter(NUMBER.match, self.texts)}) <= FEW
        return has_fractions(self.values) and not (self.is_text or are_names)


def number(cell: str) -> float | None:
    """Return the number in a cell, which may have a decimal comma or a typographic minus."""
    try:
        return None if "_" in cell else float(cell.replace(",", ".").replace("−", "-").encode())
    except ValueError:
        return None


def is_numeric(cell: str) -> bool:
    """Return whether it is meant as a number, even one with thousands separators."""
    return number(cell) is not None or bool(GROUPED.fullmatch(cell))


def is_monotonic(values: Any) -> bool:
    """Return whether the values only rise or only fall."""
    return bool((np.diff(values) > 0).all() or (np.diff(values) < 0).all())


def from_frame(frame: Any, name: str, origin: Origin, y: Any = None, row: str = "Row") -> Contents:
    """Return a DataFrame's examples, with a note on each row and column that is not part of them.

    Without `y`, the labels are looked for in its columns. `row` is what messages call a row.
    """
    if frame.empty:
        raise InputError(f"{name} holds no examples: its shape is {frame.shape}.")
    columns, label = _columns(frame), None
    notes = ["The table has a header."] * any(c.header for c in columns)
    if y is None and _ends_in_totals(_without_index(columns, origin)):
        notes.append(f"{row} {frame.index[-1]} holds the columns' totals, and was left out.")
        columns = _columns(frame.iloc[:-1])
    others = _without_index(columns, origin)
    features = [c for c in others if not c.is_text]
    if origin.examples_in == "columns":
        origin.refuse(f"{name}, whose examples are its columns", "variable")
    elif y is None:
        label = _named_labels(columns, others, name, origin) or _end_labels(features, name, origin)
        truths = [c for c in features if c.are_truths]
        label = label or (truths[0] if origin.needs_labels and len(truths) == 1 else None)
    if label:
        with origin.excusing_labels(notes):
            y = _labels(label, frame.index, name, row)
            notes.append(f"The labels are in column {label.title}.")
    if not (features := _in_order([c for c in features if c is not label], origin, notes)):
        raise InputError(f"{name} has no columns of numbers to learn from.")
    if left_out := sorted({*columns} - {label, *features}, key=columns.index):
        notes.append(f"Columns left out: {', '.join(c.title for c in left_out)}.")
    titles, rows = [c.title for c in features], _rows(features, frame.index, name, row)
    has_titles = any(c.header for c in features) and origin.examples_in != "columns"
    if origin.examples_in == "columns":
        has_axis = is_monotonic(rows[:, 0]) and not all(map(is_monotonic, rows.T))
        notes += [f"Column {titles[0]} holds the samples' positions."] * has_axis
        titles = [str(at) for at in (rows[:, 0] if has_axis else range(len(rows)))]
        rows, origin = rows.T[int(has_axis) :], replace(origin, examples_in="rows")
    contents = from_rows(rows, titles, y, name, origin)
    return replace(contents, notes=notes, titles=contents.titles if has_titles else None)


def from_rows(rows: Array, titles: list[str], y: Any, name: str, origin: Origin) -> Contents:
    """Return the rows as records if their columns have names, and else as signals or pictures."""
    if origin.examples_in == "columns" or (len(titles) == 1 and y is None):
        return from_array(rows, name, origin, y)
    names = positions = None
    if not _are_numbered(titles):
        names = None if origin.shape else np.array(titles)
    elif len(origin.shape or ()) < 2:
        positions = _positions(titles)
    shape = origin.shape or (None if names is positions is None else (len(titles),))
    contents = from_array(rows, name, replace(origin, examples_in="rows", shape=shape), y)
    return replace(contents, feature_names=names, positions=positions, titles=np.array(titles))


def _labels(label: Column, index: Any, name: str, row: str) -> Array:
    """Return the column as integers if writing them so loses nothing, and else as it is written."""
    is_missing = np.array(label.texts) == "" if label.has_words else ~np.isfinite(label.values)
    for at in index[np.flatnonzero(is_missing)]:
        raise InputError(f"{row} {at} of {name} has no label. Fill it in, or remove the row.")
    are_whole = all(map(WHOLE.fullmatch, {*label.texts})) and abs(label.values).max() < 1e15
    return label.values.astype(np.int64) if are_whole else np.array(label.texts or label.values)


def _rows(features: list[Column], index: Any, name: str, row: str) -> Array:
    """Return (examples, features), in float32 if that is exact. Name the first faulty cell."""
    faults = [(i, c) for c in features for i in np.flatnonzero(~(np.abs(c.values) < 1e38))[:1]]
    for i, c in sorted(faults, key=itemgetter(0)):
        cell = c.texts[i] if c.texts else str(c.values[i]).replace("nan", "")
        fault = f'holds "{cell}", which is not a finite number' if cell else "is empty"
        fix = "Remove its thousands separators." if GROUPED.fullmatch(cell) else "Mend the row."
        raise InputError(f"{row} {index[i]} of {name}, column {c.title}, {fault}. {fix}")
    precision = "f4" if all((c.values.astype("f4") == c.values).all() for c in features) else "f8"
    rows = np.empty((len(features[0].values), len(features)), precision)
    for block in blocks(len(rows), min(len(features), 256)):
        rows[block] = np.array([c.values[block] for c in features], precision).T
    return rows


def _columns(frame: Any) -> list[Column]:
    """Return the columns that have a title or any cell."""
    repeats, every = frame.columns.duplicated(keep=False), enumerate(frame.items())
    return [Column(x, i + 1, repeats[i]) for i, (title, x) in every if str(title) or x.count()]


def _are_numbered(titles: list[str]) -> bool:
    """Return whether the titles differ only in their numbers, as pixel1 and pixel2 do."""
    stems = {"0" if number(title) is not None else NUMBER.sub("0", title) for title in titles}
    return len(stems) == 1 and "0" in stems.pop()


def _in_order(features: list[Column], origin: Origin, notes: list[str]) -> list[Column]:
    """Return numbered columns without a target of fractions, and with pixel2 before pixel10."""
    pixels = [c for c in features if c.header not in LABEL_TITLES]
    if len(pixels) < 4 or not _are_numbered([c.title for c in pixels]):
        return features
    is_picture = len(origin.shape or square_shape(len(pixels), SMALLEST_SIDE) or ()) > 1
    if not (is_picture and all(re.fullmatch(r"(?!-)\D+\d+", c.title) for c in pixels)):
        return pixels
    ordered = sorted(pixels, key=lambda c: int(re.sub(r"\D", "", c.title)))
    notes += ["The pixels were put in the order of their titles' numbers."] * (ordered != pixels)
    return ordered


def _positions(titles: list[str]) -> Array | None:
    """Return the number in each title, such as a wavelength, unless they only count the columns."""
    found = [[title] if number(title) is not None else NUMBER.findall(title) for title in titles]
    positions = np.array([number(own[0]) for own in found], float)
    counts = (np.diff(positions) == 1).all() and positions[0] <= 4  # other columns may come first
    return positions if len(found[0]) == 1 and is_monotonic(positions) and not counts else None


def _ends_in_totals(columns: list[Column]) -> bool:
    """Return whether the last row holds the sum of each column of numbers."""
    summed = [c.values for c in columns if c.header not in LABEL_TITLES and len(c.values) > 3]
    pairs = [(own[-1], own[:-1].sum(dtype=float)) for own in summed if np.isfinite(own).all()]
    last, sums = np.reshape(pairs, (-1, 2)).T
    return bool(np.count_nonzero(sums) > 1 and np.allclose(last, sums, 1e-3, 0))


def _without_index(columns: list[Column], origin: Origin) -> list[Column]:
    """Return the columns less the leading ones that only name or count the rows."""
    title = columns[0].header
    is_index = title in UNTITLED or (title in INDEX_TITLES and not columns[0].has_fractions())
    rest = columns[is_index and any(c.header for c in columns) :]
    numbers = [c for c in rest if not c.is_text and c.header not in LABEL_TITLES]
    if len(numbers) > 1 and not _is_one_example(len(numbers), origin):
        first = numbers[0].values
        if len(first) > FEW and first[0] in (0, 1) and (np.diff(first) == 1).all():
            rest.remove(numbers[0])
    return rest


def _is_one_example(columns: int, origin: Origin) -> bool:
    return columns == prod(origin.shape) if origin.shape else bool(square_shape(columns))


def _named_labels(columns: list[Column], others: list[Column], name: str, origin: Origin) -> Any:
    """Return the column that the user chose, or has a title like "label", or holds text."""
    if chosen := origin.variable:
        found = [c for c in columns if c.name == chosen] + [c for c in columns if c.place == chosen]
        if not found:
            likely = [c.name for c in columns if c.is_text or c in (columns[0], columns[-1])]
            raise AmbiguousData(f"{name} has no column {chosen}.", naming(likely, "column"))
        if found[0].has_fractions():
            raise InputError(f"Column {chosen} of {name} holds fractions, which are not classes.")
        return found[0]
    wanted = LABEL_TITLES - ({"y"} if any(c.header == "x" for c in columns) else set())
    found = [c for c in columns if c.header in wanted and not c.has_fractions()]
    if origin.shape and _is_one_example(sum(not c.is_text for c in others), origin):
        found = [c for c in found if c.is_text]
    found = found or [c for c in others if c.is_text and _could_be_classes(c.texts)]
    if len(found) > 1 and not origin.needs_labels and all(c.is_text for c in found):
        return None
    if len(found) > 1:
        readings = naming([c.name for c in found], "labels in column")
        raise AmbiguousData(f"Several columns of {name} could hold the labels.", readings)
    return found[0] if found else None


def _could_be_classes(texts: list[str]) -> bool:
    """Return whether most cells are filled, and the distinct texts are few or repeat."""
    return 2 * texts.count("") < len(texts) and len({*texts}) <= max(FEW, len(texts) / 2)


def _end_labels(features: list[Column], name: str, origin: Origin) -> Column | None:
    """Return the first or the last of the numbered columns, if it holds labels."""
    width, inner = len(features), [c.title for c in features[1:-1]]
    if width < 4 or _is_one_example(width, origin) or not _are_numbered(inner):
        return None
    has_spare, rows = _is_one_example(width - 1, origin), len(features[0].values)
    beside = {features[0]: features[1], features[-1]: features[-2]}
    ends = [c for c in beside if not c.has_fractions()]
    odd = [c for c in ends if c.are_truths or not _are_numbered([c.title, inner[0]])]
    if len(odd) == 1 and (has_spare or width <= FEW):  # "kind" beside pixel1, or "age" beside x1
        return odd[0] if has_spare else None
    counts = {c: np.unique(c.values, return_counts=True)[1] for c in ends}
    is_picture = has_spare and bool(origin.shape or square_shape(width - 1, SMALLEST_SIDE))
    most = rows - 1 if is_picture or (has_spare and rows <= FEW) else rows / 2
    classes = {c: len(n) for c, n in counts.items() if len(n) <= most and n.max() <= 0.8 * rows}
    fewest = [c for c in classes if classes[c] <= 2 * min(classes.values())]
    if len(fewest) == 1 and (has_spare or beside[fewest[0]].has_fractions()):
        return fewest[0]
    if (is_picture and any(len(own) > 1 for own in counts.values())) or (has_spare and classes):
        readings = naming([c.name for c in ends], "labels in column")
        readings.append(Reading("no labels", {"shape": (width,)}))
        raise AmbiguousData(f"The first or the last column of {name} could hold labels.", readings)
    return None
