"""A student's cost function: right ones pass, known bugs are named, and no other is."""

import re
import shutil
from pathlib import Path

import numpy as np
import psutil
import pytest
from PIL import Image

from uflviz import methods
from uflviz.cli import main
from uflviz.data.origin import Origin
from uflviz.exchange import check_code as checking
from uflviz.exchange.check_code import check_code
from uflviz.exchange.code_file import CodeFile
from uflviz.exchange.code_process import CodeFailed
from uflviz.exchange.train_code import run_for_assignment, train_code
from uflviz.optim.cost import Cost
from uflviz.optim.gradient_check import Problem, compare_gradients
from uflviz.runs.options import Request

SOLUTIONS = Path(__file__).parent / "solutions"
RIGHT = (SOLUTIONS / "exercises.py").read_text()
SPARSE, SOFTMAX = "sparse-autoencoder", "softmax"
STACK, CODING = "stacked-autoencoder", "sparse-coding"
ASSIGNMENTS = {each.title: each for one in methods.every() for each in one.assignments}
needs_octave = pytest.mark.skipif(not shutil.which("octave"), reason="Octave is not installed")


def edited(text, edits):
    for old, new in edits.items():
        assert old in text, old
        text = text.replace(old, new)
    return text


def written(folder, edits):
    (path := folder / "mine.py").write_text(edited(RIGHT, edits))
    return path


class InThisProcess:
    """Stands in for the process where only the diagnosis is tested, which saves its start."""

    is_octave, is_ready = False, True

    def __init__(self, file, function):
        self.function, self.names = function, {}
        exec(
            file.read_text().replace("netconfig.layersizes", "netconfig['layersizes']"), self.names
        )

    def call(self, arguments, seconds):
        try:
            return self.names[self.function](*arguments.values())
        except IndexError as error:
            raise CodeFailed from error

    def close(self):
        pass


@pytest.fixture
def diagnose(tmp_path, monkeypatch):
    monkeypatch.setattr(checking, "CodeProcess", InThisProcess)

    def diagnose(name, edits, preset=None):
        experiment, code = methods.find(name), CodeFile(written(tmp_path, edits))
        found = check_code(experiment, experiment.defaults(preset), code, 0)
        return next((each for each in found if not each.passed), found[0])

    return diagnose


@pytest.mark.parametrize("title", ASSIGNMENTS)
def test_each_reference_agrees_with_finite_differences(title):
    assignment = ASSIGNMENTS[title]
    case = assignment.small_case(np.random.default_rng(0), 5, 3, 4)

    def objective(weights):
        cost, gradient = assignment.reference(weights, case.given, ())
        return Cost({"cost": cost}, gradient)

    assert compare_gradients(Problem(title, objective, case.weights, 1e-8)).passed


LINEAR = {"sigmoid(W2 @ a2 + b2)": "W2 @ a2 + b2", " * a3 * (1 - a3)": ""}
BY_ROW = {'order="F"': 'order="C"'}
BY_LAYER = {
    "W1, W2, b1, b2 = split(theta, (h, n), (n, h), (h, 1)": "W1, b1, W2, b2 = split(theta, "
    "(h, n), (h, 1), (n, h)",
    "gW1, gW2, gb1": "gW1, gb1, gW2",
}
SINGLE = {'piece.reshape(shape, order="F")': 'piece.reshape(shape, order="F").astype("f4")'}


@pytest.mark.parametrize(
    ("name", "edits"),
    [
        *((name, edits) for name in (SPARSE, SOFTMAX, STACK, CODING) for edits in ({}, BY_ROW)),
        (SPARSE, BY_LAYER),
        (SPARSE, BY_LAYER | BY_ROW),
        (SPARSE, SINGLE),
        (SPARSE, {"np.log(rho / p)": "np.log(rho / (p + 1e-8))"}),
        (SPARSE, {"sparseAutoencoderCost": "objective"}),
        (SPARSE, LINEAR | {"sparseAutoencoderCost": "sparse_autoencoder_linear_cost"}),
        (SOFTMAX, {"[labels]": "[labels - 1]"}),
        (CODING, {"sparseCodingWeightCost": "f", "def sparseCodingFeatureCost(": "def g(x, "}),
    ],
)
def test_right_code_passes_in_any_style(diagnose, name, edits):
    checked = diagnose(name, edits)
    assert checked.passed, checked.findings()
    assert {cell for row in checked.table().rows for cell in row[1:]} <= {"right", "not needed"}


DECAYED_BIASES = {
    "d2.sum(1) / m": "d2.sum(1) / m + lam * b1.T",
    "d3.sum(1) / m": "d3.sum(1) / m + lam * b2.T",
}
REVERSED = {
    "rho * np.log(rho / p) + (1 - rho) * np.log((1 - rho) / (1 - p))": "p * np.log(p / rho) + "
    "(1 - p) * np.log((1 - p) / (1 - rho))",
    "-rho / p + (1 - rho) / (1 - p)": "np.log(p / rho) - np.log((1 - p) / (1 - rho))",
}
SWAPPED = {"    push =": "    rho, p = p, rho\n    push ="}


@pytest.mark.parametrize(
    ("name", "edits", "said"),
    [
        (SPARSE, {" / m": ""}, ["1/m is missing.*the cost and the gradient"]),
        (SPARSE, {"** 2) / m": "** 2)"}, ["1/m is missing.*the cost alone"]),
        (SPARSE, {"sum(1) / m": "sum(1)"}, ["1/m is missing for the biases"]),
        (SPARSE, {"0.5 * np": "np"}, ["error lacks its factor 1/2.*cost alone"]),
        (SPARSE, {"lam / 2": "lam"}, ["decay lacks its factor 1/2"]),
        (SPARSE, {" + push": ""}, ["sparsity term is left out.*gradient alone"]),
        (
            SPARSE,
            {" + lam * W1": "", " + lam * W2": ""},
            ["decay term is left out.*gradient alone"],
        ),
        (SPARSE, DECAYED_BIASES, ["includes the biases"]),
        (SPARSE, {" * a2 * (1 - a2)": ""}, ["derivative is missing at a hidden"]),
        (SPARSE, {" * a3 * (1 - a3)": ""}, ["derivative is missing at the output"]),
        (SPARSE, SWAPPED, ["swapped.*gradient alone"]),
        (SPARSE, {"    cost = 0.5": "    rho, p = p, rho\n    cost = 0.5"}, ["swapped"]),
        (SPARSE, REVERSED, ["reversed.*the cost and the gradient"]),
        (SPARSE, {"mean(axis=1": "mean(axis=0"}, ["wrong axis"]),
        (SPARSE, {"push = beta *": "push ="}, ["not multiplied by beta"]),
        (SPARSE, {"d3 = (a3 - data)": "d3 = (data - a3)"}, ["error term has the wrong sign"]),
        (SPARSE, {'ravel(order="F")': "ravel()"}, ["packed in another way"]),
        (SPARSE, LINEAR, ["has no sigmoid"]),
        (SPARSE, {"m = data.shape[1]": "m = len(data)"}, ["m is the number of inputs"]),
        (SPARSE, {"mean(axis=1, keepdims=True)": "sum(1)[:, None] / n"}, ["number of inputs"]),
        (SPARSE, {"a3 * (1 - a3)": "(z := W2 @ a2 + b2) * (1 - z)"}, ["output layer.*input z"]),
        (SPARSE, {"a2 * (1 - a2)": "(z := W1 @ data + b1) * (1 - z)"}, ["hidden layer.*input z"]),
        (SPARSE, {"np.log(": "np.log10("}, ["base 10.*cost alone"]),
        (SPARSE, {"np.log(": "np.log2("}, ["base 2.*cost alone"]),
        (SPARSE, {"-rho / p +": "rho / p +"}, ["being active has the wrong sign"]),
        (SPARSE, {"-rho / p +": "-rho / p -"}, ["being inactive has the wrong sign"]),
        (SPARSE, BY_ROW | {" / m": "", "0.5 * np": "np"}, ["1/m is missing", "factor 1/2"]),
        (SOFTMAX, {" / count": ""}, ["1/m is missing"]),
        (SOFTMAX, {"sum(axis=0": "sum(axis=1"}, ["wrong axis"]),
        (SOFTMAX, {"[labels]": "[labels - 1]", " + lam * T": ""}, ["decay term is left out"]),
        (STACK, {" * H2 * (1 - H2)": ""}, ["missing at the top"]),
        (
            STACK,
            {"D1 @ data.T": "D1 @ data.T + lam * W1", "@ H1.T": "@ H1.T + lam * W2"},
            ["layers"],
        ),
        (CODING, {" / patches": ""}, ["1/m is missing"]),
        (CODING, {"2 * gamma": "gamma"}, ["decay has a factor 1/2"]),
    ],
)
def test_a_known_bug_is_named_and_nothing_else(diagnose, name, edits, said):
    checked = diagnose(name, edits)
    assert not checked.passed and len(checked.findings()) == len(said), checked.findings()
    for pattern, finding in zip(said, checked.findings(), strict=True):
        assert re.search(pattern, finding)


def test_the_colour_preset_asks_for_a_linear_decoder(diagnose):
    assert diagnose(SPARSE, LINEAR, "colour").passed
    assert "still has its sigmoid" in diagnose(SPARSE, {}, "colour").findings()[0]


@pytest.mark.parametrize(
    ("edits", "said", "cells"),
    [
        ({"d3 @ a2.T": "2 * d3 @ a2.T"}, "gradient of the error term differs in W2.", "2 × right"),
        ({"a2.T / m": "a2.T**2 / m"}, "gradient of the error term differs in W2.", "off by"),
        ({"lam * W2": "lam * beta * W2"}, "not the sum of what each term gives", "missing"),
    ],
)
def test_an_unknown_bug_is_only_located(diagnose, edits, said, cells):
    checked = diagnose(SPARSE, edits)
    assert said in checked.findings()[-2] and "No known mistake" in checked.findings()[-1]
    table = checked.table()
    assert table.header == ("term", "cost", "W1", "W2", "b1", "b2")
    assert all(set(row[1:3] + row[4:]) == {"right"} for row in table.rows)
    assert any(row[3].startswith(cells) for row in table.rows)


def test_a_term_that_may_be_always_on_is_not_called_left_out(diagnose):
    assert "left out" not in " ".join(diagnose(SOFTMAX, {"lam * T": "0.0001 * T"}).findings())


def run(capsys, *words):
    before = set(psutil.Process().children())  # a sweep leaves multiprocessing's resource tracker
    status = main([str(word) for word in words])
    assert set(psutil.Process().children()) <= before
    return status, "".join(capsys.readouterr())


def test_an_error_about_shapes_comes_with_the_sizes_of_the_call(tmp_path, capsys):
    path = written(tmp_path, {"W1 @ data + b1": "W1 @ data.T + b1"})
    status, said = run(capsys, "check", f"--code={path}", SPARSE)
    assert status == 1 and "visibleSize = 9, hiddenSize = 4 and data of shape (9, 7)." in said


def test_the_file_runs_in_its_own_process_with_its_helpers(tmp_path, capsys):
    (tmp_path / "helper.py").write_text("import numpy as np\nprint('loaded')")
    ending = "\nif __name__ == '__main__':\n    raise SystemExit\n\n\ndef sigmoid"
    edits = {"import numpy as np": "from helper import np", "\ndef sigmoid": ending}
    path = written(
        tmp_path,
        edits
        | {
            "    return cost, join(gT, D1 @ d": "    theta[:] = 0\n    return cost, join(gT, D1 @ d"
        },
    )
    status, said = run(capsys, "check", f"--code={path}", STACK)
    assert status == 0 and "Your stackedAECost() is right" in said and "loaded" not in said
    assert {each.name for each in tmp_path.iterdir()} == {"mine.py", "helper.py"}


LINE = "    m = data.shape[1]\n"


@pytest.mark.parametrize(
    ("edits", "said"),
    [
        (
            {LINE: "    m = data.shape[2]\n"},
            r"mine.py, line 21: IndexError.*\n +m = data.shape\[2\]",
        ),
        ({LINE: "    m = = 1\n"}, "mine.py, line 21: SyntaxError"),
        ({LINE: "    while True: pass\n"}, "did not finish in 0.5 seconds"),
        ({LINE: "    while True: print(data)\n"}, "printed more than a megabyte"),
        ({LINE: "    import os; os._exit(0)\n"}, "ended its process"),
        ({"np.log(rho / p)": "np.log(-p)"}, "The cost is NaN"),
        ({"gW1, gW2, gb1, gb2)": "gW1, gW2)"}, r"85 numbers.*shape \(72,\)"),
        ({"return cost, join(gW1": "return join(gW1"}, "must return two things"),
    ],
)
def test_code_that_cannot_run_gets_one_message(tmp_path, capsys, monkeypatch, edits, said):
    if "finish" in said:
        monkeypatch.setattr(checking, "CALL_SECONDS", 0.5)
    status, message = run(capsys, "check", SPARSE, "--code", written(tmp_path, edits))
    assert status == 1 and re.search(said, message) and message.count("\n") <= 3


@pytest.mark.parametrize(
    ("name", "code", "said"),
    [
        (SPARSE, "absent.py", "no file"),
        (SPARSE, "mine.txt", "a .py or a .m"),
        (SPARSE, "mine.py:absent", "no function absent"),
        (SOFTMAX, "mine.py", r"no function like softmaxCost(theta, numClasses"),
        ("pca", "mine.py", "no exercise"),
        (SPARSE, "mine.m", "apt install octave"),
    ],
)
def test_bad_input_exits_with_2(tmp_path, capsys, monkeypatch, name, code, said):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", "")
    Path("mine.py").write_text("def f(): pass")
    shutil.copy(SOLUTIONS / "sparseAutoencoderCost.m", "mine.m")
    status, message = run(capsys, "check", name, "--code", code)
    assert status == 2 and said in message


@needs_octave
@pytest.mark.parametrize(
    ("name", "code"),
    [(STACK, "stackedAECost.m"), (SOFTMAX, "several.m"), (CODING, "several.m")],
)
def test_right_octave_code_passes(capsys, name, code):
    status, said = run(capsys, "check", name, "--code", SOLUTIONS / code)
    assert status == 0, said


@needs_octave
@pytest.mark.parametrize(
    ("edits", "said"),
    [
        ({" / m;": ";", "  end\nend\n": "  end\n"}, "1/m is missing"),
        ({"m = columns(X);": "while true, X, end"}, "missing semicolon"),
        ({"W1 * x": "x * W1"}, r"my cost.m, line 14: .*nonconformant.*\n +a = logistic\(x \* W1"),
        ({"columns(X);": "columns(X;"}, r"parse error near line 4"),
    ],
)
def test_wrong_octave_code_is_explained(tmp_path, capsys, edits, said):
    shutil.copy(SOLUTIONS / "logistic.m", tmp_path)
    text = edited((SOLUTIONS / "sparseAutoencoderCost.m").read_text(), edits)
    (path := tmp_path / "my cost.m").write_text(text)
    status, message = run(capsys, "check", SPARSE, "--code", path)
    assert status == 1 and re.search(said, message), message


@pytest.mark.parametrize(
    ("name", "function", "changes"),
    [
        (SOFTMAX, "", {}),
        (STACK, "", {"hidden": (5, 4)}),
        (CODING, "sparseCodingWeightCost", {"hidden": 4, "batch": 20}),
        (CODING, "sparseCodingFeatureCost", {"hidden": 4, "batch": 20}),
    ],
)
def test_right_code_trains_as_the_reference_does(tmp_path, monkeypatch, name, function, changes):
    monkeypatch.setattr(checking, "CodeProcess", InThisProcess)
    experiment, code = methods.find(name), CodeFile(written(tmp_path, BY_ROW), function)
    (checked,) = check_code(experiment, experiment.defaults(), code, 0)
    x = np.random.default_rng(0).random((60, 5, 5))
    data = Origin(x if name == CODING else (x, np.arange(60) % 3))
    changes = changes | {"iterations": 4} | ({"patch": 0} if name == CODING else {})
    request = Request(None, changes, 0, data)
    record = run_for_assignment(experiment, checked.diagnosis.assignment, request)
    *_, both = train_code(record, code, checked)
    assert len(both.yours.costs) == 4 and both.yours.costs[-1] < both.yours.costs[0]
    np.testing.assert_allclose(both.yours.filters, both.reference.filters, atol=1e-6)


def test_wrong_code_trains_and_exports_its_own_filters(tmp_path, capsys):
    options = ["--iterations", 5, "--examples", 200, "--hidden", 4, "--out", tmp_path / "out"]
    code = written(tmp_path, {" / m": ""})
    status, said = run(capsys, "train", SPARSE, "--code", code, *options)
    yours, reference = map(float, re.findall(r"cost (\S+) at", said))
    assert status == 0 and "1/m is missing" in said and yours > 2 * reference
    with Image.open(tmp_path / "out/weights.jpg") as mosaic:
        assert min(mosaic.size) >= 720
    assert run(capsys, "train", SPARSE, "--code", code, *options)[0] == 2
