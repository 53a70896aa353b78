"""A table reads the same however a spreadsheet or a program has written it."""

from importlib.util import find_spec

import numpy as np
import pytest

from uflviz import progress
from uflviz.data.dataset import Recipe
from uflviz.data.origin import AmbiguousData, Origin
from uflviz.data.prepare import prepare
from uflviz.data.readers import source
from uflviz.errors import Cancelled, InputError

X = np.random.default_rng(0).integers(1024, size=(30, 9)) / 8 - 4
Y = np.tile([3, 7, 1], 10)
TITLES = [f"p{i}" for i in range(9)]
UNSUPERVISED, CLASSIFY = Recipe("digits", "unit"), Recipe("digits", "unit", labelled=True)
PIXELS = [[f"{value:g}" for value in row] for row in X]
ROWS = [[str(label), *row] for label, row in zip(Y, PIXELS, strict=True)]


def table(rows, delimiter=",", end="\n"):
    return "".join(delimiter.join(row) + end for row in rows)


@pytest.fixture
def read(tmp_path):
    def read(text, variable=None, recipe=UNSUPERVISED):
        (tmp_path / "a.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return prepare(Origin(tmp_path / "a.csv", True, variable), recipe, 0)

    return read


CLEAN = [["label", *TITLES], *ROWS]
EUROPEAN = table(CLEAN, ";", "\r\n").replace(".", ",")
FORMS = {
    "clean": table(CLEAN),
    "no header": table(ROWS),
    "label last": table([*row[1:], row[0]] for row in ROWS),
    "odd title": table([["species", *TITLES], *ROWS]),
    "spreadsheet": "\ufeffMy digits, 2024;;;\r\n;;;\r\n\r\n" + EUROPEAN + ";;;;;;;;;\r\n",
    "tabs": table(CLEAN, "\t"),
    "spaces": table(ROWS, "  "),
    "padded": table(CLEAN, " , "),
    "padded quotes": table(([*row[1:], f'"{row[0]}"'] for row in CLEAN), ", "),
    "minus signs": table(CLEAN).replace("-", "−"),
    "commented header": "# " + table(CLEAN),
    "commented header with spaces": "# " + table(CLEAN, " "),
    "old mac": table(CLEAN, end="\r"),
    "quoted commas": table([f'"{cell.replace(".", ",")}"' for cell in row] for row in CLEAN),
    "empty columns": table(["", *row, "", ""] for row in CLEAN),
    "empty rows": table(CLEAN, end="\n\n"),
    "pandas": table([["", *map(str, range(10))], *([str(i), *r] for i, r in enumerate(ROWS))]),
    "r": table([CLEAN[0], *([f'"{i + 1}"', *row] for i, row in enumerate(ROWS))], " "),
    "savetxt": table([f"{float(cell):.18e}" for cell in row] for row in ROWS),
    "units": table([CLEAN[0], ["", *"-" * 9], *ROWS]),
    "totals": table([*CLEAN, ["Total", *map(str, X.sum(0))]]),
    "units after a blank line": table([CLEAN[0], [], ["-", *"m" * 9], *ROWS]),
    "commented units": "# " + table([CLEAN[0], ["#", "-", *"m" * 9], *ROWS], " "),
    "settings above": "Model,TDS2024\nRecord Length,2500\n" + table(CLEAN),
    "a wide note above": table([["Lab", *"abcdefghi"], [], *CLEAN]),
    "a nearly as wide note above": table([[*"abcdefghi"], *CLEAN]),
    "comments above": "# run 1 2 3 4 5 6 7 of 9\n# " + table(CLEAN, " "),
    "comments within and below": table([*CLEAN[:9], ["# a pause"], *CLEAN[9:], ["# the end"]]),
    "exponents": table([f"{row[0]}E+00", *row[1:]] for row in ROWS),
    "long preamble": "Instrument: A\n" * 80 + table(CLEAN),
    "totals with an index": table(
        [
            ["id", *CLEAN[0]],
            *([str(i), *r] for i, r in enumerate([*ROWS, ["", *map(str, X.sum(0))]])),
        ]
    ),
    "late trailing commas": table(CLEAN[:25]) + table(CLEAN[25:], end=",,,\n"),
    "dates": table([["day", *CLEAN[0]], *(["01.02.2024", *row] for row in ROWS)]),
    "file names": table([["file", *CLEAN[0]], *(["a.png", *row] for row in ROWS)]),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_like_the_clean_one(read, form):
    dataset = read(FORMS[form])
    assert dataset.layout.shape == (9,)
    np.testing.assert_array_equal(dataset.train.x, X)
    np.testing.assert_array_equal(dataset.layout.classes[dataset.train.y], Y)


@pytest.mark.parametrize("header", [[], [TITLES], [list("012345678")]])
def test_without_labels(read, header):
    dataset = read(table([*header, *PIXELS]))
    np.testing.assert_array_equal(dataset.train.x, X)
    assert dataset.train.y is None


@pytest.mark.parametrize(
    "names", [["007", "7", "1"], ["é, è", "NA", "=1"], ["1.10", "1.1", "2"], ["-", "+", "-"]]
)
def test_labels_stay_the_users_own_text(read, names):
    labels = names * 10
    rows = [[f'"{label}"', *row] for label, row in zip(labels, PIXELS, strict=True)]
    dataset = read(table([CLEAN[0], *rows]))
    assert dataset.layout.classes[dataset.train.y].tolist() == labels


@pytest.mark.parametrize("names", [["007", "7", "01"], ["class 1", "class 2", "class 3"]])
def test_labels_without_a_title_stay_text_too(read, names):
    dataset = read(table(([a, *row] for a, row in zip(names * 10, PIXELS, strict=True)), ", "))
    np.testing.assert_array_equal(dataset.train.x, X)
    assert dataset.layout.classes[dataset.train.y].tolist() == names * 10


@pytest.mark.parametrize(
    ("delimiter", "label"), [(",", "#"), (" ", "#"), (",", "# 7"), (" ", "#7")]
)
def test_a_label_that_begins_with_a_hash_is_no_comment(read, delimiter, label):
    labels = [label, "a", "b"] * 10
    dataset = read(table(([a, *row] for a, row in zip(labels, PIXELS, strict=True)), delimiter))
    assert dataset.layout.classes[dataset.train.y].tolist() == labels


@pytest.mark.parametrize(
    "head",
    ["a,b,c,\nm,s,kg\n", "# a,b,c\n# m,s,kg\n", "By,Ann\na,b,c\n", "By,Ann,\na,b,c\nm,s,s\n"],
)
def test_the_titles_are_neither_notes_nor_units(read, head):
    assert read(head + table(row[:3] for row in PIXELS)).layout.feature_names.tolist() == [*"abc"]


def test_every_digit_of_a_number_is_kept(tmp_path):
    x = np.random.default_rng(0).normal(size=(400, 30)) * np.logspace(-9, 9, 30)
    np.savetxt(tmp_path / "a.csv", x)
    np.testing.assert_array_equal(source.read(Origin(tmp_path / "a.csv")).train.images, x)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("title", ["label", "espèce"])
def test_each_of_excels_encodings_reads_alike(read, encoding, title):
    labels = ["chat", "chien"] * 14 + ["chat", "€té"]
    rows = [[label, *row] for label, row in zip(labels, PIXELS, strict=True)]
    dataset = read(table([[title, *TITLES], *rows], "\t", "\r\n").encode(encoding), title)
    np.testing.assert_array_equal(dataset.train.x, X)
    assert dataset.layout.classes[dataset.train.y].tolist() == labels


def test_an_unclear_label_column_is_asked_for(read):
    text = table([*row[:-1], str(i % 4)] for i, row in enumerate(ROWS))
    with pytest.raises(AmbiguousData) as caught:
        read(text)
    assert [changes for _, changes in caught.value.readings] == [
        {"variable": "1"},
        {"variable": "10"},
        {"shape": (10,)},
    ]
    assert read(text, "10").layout.classes.tolist() == [0, 1, 2, 3]


def spoiled(cell, column=3):
    rows = [list(row) for row in CLEAN]
    rows[5][column] = cell
    return table(rows)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (spoiled("abc"), 'Line 6 of a.csv, column p2, holds "abc"'),
        (spoiled("nan"), "Line 6 .* not a finite number"),
        (spoiled(""), "Line 6 .* is empty"),
        (spoiled("1,2"), "Line 6 .* 11 values where the others have 10"),
        (spoiled("NaN", 0), "Line 6 .* no label"),
        (table([["53,116", "1.78", "25"]] * 3, "\t"), "thousands"),
        (spoiled('"1,234.5"'), "Line 6 .* thousands"),
        (table([["987", "12"]] * 40 + [['"1,000"', "12"]]), "thousands"),
        (table([[*CLEAN[0], "extra"], *ROWS, [*ROWS[0], "1"]]), "Line 2 .* extra, is empty"),
        (spoiled("", 0), "Line 6 .* no label"),
        (table([ROWS[0][:-2], *ROWS]), "Line 1 .* 8 values"),
        (table([*ROWS, ROWS[0][:3]]), "Line 31 .* cut short"),
        (table([CLEAN[0], ["1", *["NA"] * 9], *ROWS]), 'Line 2 .* "NA"'),
        (table(CLEAN[:1]), "no examples"),
        (table([*ROWS, *ROWS, [*ROWS[0], "1", "2", "3"], *ROWS]), "Line 61 .* 13 values"),
        (table([["1,234", "987", "2,001", "12"]] * 3, ";"), "thousands"),
        pytest.param(
            ("、\n" + table(CLEAN)).encode("shift_jis"),
            "CSV UTF-8",
            marks=pytest.mark.skipif(
                any(map(find_spec, ("chardet", "charset_normalizer"))),
                reason="Beautiful Soup then decodes it with that detector",
            ),
        ),
    ],
    ids=range(17),
)
def test_a_fault_is_named_with_its_line(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text, recipe=CLASSIFY)


def test_a_missing_label_stops_no_experiment_that_needs_none(read):
    dataset = read(spoiled("", 0))
    np.testing.assert_array_equal(dataset.train.x, X)
    assert dataset.train.y is None and "Line 6 of a.csv has no label" in " ".join(dataset.notes)
    with pytest.raises(InputError, match="Line 6"):
        read(spoiled("", 0), "label")


@pytest.mark.parametrize("notes", ["Model,TDS2024\nRate,1000\n", "Operator,Ann\nDay,Monday\n\n"])
def test_an_instruments_notes_are_not_the_titles_of_two_columns(read, notes):
    dataset = read(notes + table([["time", "volts"], ["s", "V"], *(row[:2] for row in PIXELS)]))
    assert dataset.layout.feature_names.tolist() == ["time", "volts"]
    np.testing.assert_array_equal(dataset.train.x, X[:, :2])


def test_of_several_faults_the_earliest_line_is_named(read):
    rows = [list(row) for row in CLEAN]
    rows[3][7], rows[9][2] = "abc", "def"
    with pytest.raises(InputError, match=r'Line 4 .* column p6, holds "abc"'):
        read(table(rows))


def test_parsing_a_long_table_reports_progress_and_can_be_cancelled(read):
    fractions = []

    def listen(doing, fraction):
        fractions.append(fraction)
        if 0 < fraction < 1:  # the file's bytes are read in one piece
            control.cancel()

    with progress.controlled_by(progress.Control(listen)) as control, pytest.raises(Cancelled):
        read(table(ROWS * 600))
    assert 0 < fractions[-1] < 0.5


def test_a_word_far_down_a_long_table_is_named(read):
    with pytest.raises(InputError, match=r'Line 70022 .* holds "abc"'):
        read(table([*CLEAN[:21], *ROWS[:1] * 70_000, [*ROWS[0][:-1], "abc"]]))


def test_lines_keep_their_numbers_between_regular_and_irregular_ones(read):
    rows = [*CLEAN[:6], [], ['"two\nlines"', *PIXELS[0]], *ROWS[5:]]
    np.testing.assert_array_equal(read(table(rows)).train.x, np.insert(X, 5, X[0], 0))
    with pytest.raises(InputError, match=r"Line 35 of a\.csv has no label"):
        read(table([*rows, ["", *PIXELS[0]]]), recipe=CLASSIFY)
