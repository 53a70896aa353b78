"""Which columns of a table are pixels, which is the label, and which are neither."""

import re
from dataclasses import dataclass
from functools import cached_property
from statistics import mode

from uflviz.data.origin import AmbiguousData, naming
from uflviz.data.readers.variables import LABEL_WORDS
from uflviz.data.shapes import square_shape
from uflviz.errors import InputError

LABEL_TITLES = LABEL_WORDS | {"digit", "category"}
INDEX_TITLES = {"", "id", "index", "unnamed: 0", "#", "no", "no.", "row"}


@dataclass(frozen=True)
class Columns:
    titles: list[str]  # from the header, or numbers from 1
    numbers: list[int]  # the pixels
    labels: list[int]  # none or one; or the first and last of `numbers`, if their values must tell
    empty: list[int]
    notes: tuple[str, ...]

    @property
    def width(self) -> int:
        return len(self.titles)

    @cached_property
    def needed(self) -> int:
        return max(self.numbers + self.labels) + 1


def number(cell: str) -> float | None:
    try:
        return None if "_" in cell else float(cell.replace(",", ".").replace("−", "-").encode())
    except ValueError:
        return None


def is_numeric(cell: str) -> bool:
    """Meant as a number, even if its thousands separators keep it from being read."""
    return number(cell) is not None or bool(re.fullmatch(r"-?\d[\d.,'\xa0\u202f]*", cell))


def find_columns(
    header: list[str] | None, sample: list[list[str]], chosen: str | None, name: str
) -> Columns:
    """Judged by the header and the first rows. `chosen` is a column's title or number."""
    width = mode(map(len, sample))
    sample = [row for row in sample if len(row) == width]
    given = [title.strip() for title in header or ()]
    if len(given) == width - 1 and any(row[-1].strip() for row in sample):
        given.insert(0, "")  # R gives no title to its column of row names
    if any(given[width:]):
        raise InputError(f"{name} has more titles than its rows have values. Is it cut short?")
    given = (given + [""] * width)[:width]
    titles = [title or str(i + 1) for i, title in enumerate(given)]
    cells = [[cell.strip() for cell in column] for column in zip(*sample[:50], strict=True)]
    empty = [i for i in range(width) if not given[i] and not any(cells[i])]
    used = [i for i in range(width) if i not in empty]
    text = [i for i in used if _is_text(cells[i])]
    plain = [title.lower() for title in given]
    labels = [i for i in used if plain[i] in LABEL_TITLES]
    if chosen is not None:
        labels = [i for i in used if chosen == titles[i]] or [
            i for i in used if chosen == str(i + 1)
        ]
        if not labels:
            likely = sorted({used[0], *text, used[-1]})
            raise AmbiguousData(
                f"{name} has no column {chosen}.",
                naming([titles[i] for i in likely], "labels in column"),
            )
    index = [i for i in used[:1] if header and plain[i] in INDEX_TITLES and i not in labels]
    rest = [i for i in used if i not in text + labels]
    if rest and not square_shape(len(rest)) and _counts_rows(cells[rest[0]], len(sample) > 20):
        index.append(rest[0])
    labels = labels or [i for i in text if i not in index]
    if len(labels) > 1:
        raise AmbiguousData(
            f"Several columns of {name} could hold the labels.",
            naming([titles[i] for i in labels], "labels in column"),
        )
    pixels = [i for i in used if i not in text + labels + index]
    if len(pixels) < 4:
        raise InputError(f"{name} has fewer than 4 columns of numbers, so it holds no pictures.")
    if not labels and not square_shape(len(pixels)) and square_shape(len(pixels) - 1):
        # A title unlike its neighbour's, such as "species" beside "pixel1", settles it.
        stem = [re.sub(r"\d+", "0", title) for title in given]
        ends = [pixels[0], pixels[-1]]
        odd = [i for i in ends if stem[i] != stem[pixels[1]] == stem[pixels[-2]]]
        labels = odd if len(odd) == 1 else ends
        if len(labels) == 1:
            pixels.remove(labels[0])
    numbered = [re.fullmatch(r"(\D+)(\d+)", given[i]) for i in pixels]
    if len(labels) < 2 and all(numbered) and len({m[1] for m in numbered if m}) == 1:
        # Sorted as text, pixel10 comes before pixel2.
        pixels.sort(key=lambda i: int(re.sub(r"\D", "", given[i])))
    left_out = [titles[i] for i in used if i not in pixels + labels]
    notes = (f"Columns left out: {', '.join(left_out)}.",) if left_out else ()
    return Columns(titles, pixels, labels, empty, notes)


def _is_text(cells: list[str]) -> bool:
    """A stray word in a column of numbers does not make it text: that is a fault to report."""
    words = [cell for cell in cells if cell and not is_numeric(cell)]
    missing = {"na", "n/a", "#n/a", "null", "none", "?", "-"}
    return sum(word.lower() not in missing for word in words) > len(cells) / 2


def _counts_rows(cells: list[str], enough: bool) -> bool:
    """Whether a column is 0, 1, 2... or 1, 2, 3... for longer than labels in turn would be."""
    return enough and any(cells == [str(start + i) for i in range(len(cells))] for start in (0, 1))
