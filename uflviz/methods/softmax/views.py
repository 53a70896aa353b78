"""Views of any classifier, and the walkthrough of softmax regression."""

from collections.abc import Iterator

import numpy as np

from uflviz.analysis.confusion import Confusion
from uflviz.analysis.pages import Chart, Page, Series, Table
from uflviz.arrays import Array
from uflviz.layers.softmax import Classifier
from uflviz.methods.softmax.model import SoftmaxRegression
from uflviz.training.experiment import View, Walkthrough
from uflviz.training.scene import Probe, Scene

_CONFUSIONS, _MISTAKES, _CLASSES = 8, 36, 20  # the most that are shown


def class_name(scene: Scene, index: int) -> str:
    assert scene.layout.classes is not None  # the recipe asks for labels
    return str(scene.layout.classes[index])


def probability_chart(p: Array) -> Chart:
    """Return a bar for each class. All zeros mean that the probabilities are not yet known."""
    bars = Series("", np.arange(len(p)), p, "bars")
    title = "Probabilities" if p.any() else "Probabilities, not yet computed"
    return Chart(title, "class, in order", "probability", [bars], y_range=(0, 1))


def answer_caption(scene: Scene, p: Array) -> str:
    best = int(p.argmax())
    return (
        "The softmax turns the scores into probabilities. "
        f"The answer is class {class_name(scene, best)}, with {p[best]:.0%}."
    )


def _mistakes(scene: Scene, probe: Probe) -> Page:
    if not isinstance(scene.model, Classifier):
        return Page("There is no classifier yet: the layers are still being pre-trained.")
    name, split = scene.stages[-1].judged_on(scene.data, scene.settings)
    confusion = Confusion.of(scene.model, split)
    wrong = confusion.mistakes()
    caption = f"{len(wrong):,} of {len(split.x):,} {name} examples are classified wrongly."
    if not len(wrong):
        return Page(caption)
    rows = [
        (class_name(scene, true), class_name(scene, taken), f"{confusion.counts[true, taken]:,}")
        for true, taken in confusion.commonest_errors()[:_CONFUSIONS]
    ]
    examples = scene.tiles("The most confident mistakes", split.x[wrong[:_MISTAKES]])
    table = Table("The commonest mistakes", ("true class", "taken for", "times"), rows)
    recalls = [
        (class_name(scene, index), f"{size:,}", f"{right / size:.1%}")
        for index, (right, size) in confusion.recalls().items()
    ]
    by_class = Table("Each class", ("class", "examples", "recall"), recalls)
    return Page(caption, [[examples, table, by_class]])


def _class_by_class(scene: Scene, probe: Probe) -> Iterator[Page]:
    model, x = scene.model, scene.input(probe)
    assert isinstance(model, SoftmaxRegression)
    z, p, reach = model.scores(x)[0], model.probabilities(x)[0], float(np.abs(model.T * x).max())
    shown = np.zeros_like(z)

    def frame(caption: str, index: int, probabilities: Array) -> Page:
        pictures = [
            scene.tiles("Input", x),
            scene.tiles("The class's weights", scene.filters[index], limits=None),
            scene.tiles("Their product", model.T[index] * x, limits=(-reach, reach)),
        ]
        bars = Series("", np.arange(len(z)), shown.copy(), "bars")
        scores = Chart("Scores", "class, in order", "score", [bars], marker=index)
        lit = (np.arange(len(z)) == index).astype(np.float32)
        return Page(caption, [pictures, [scores, probability_chart(probabilities)]], lit)

    up, down = ("Light pixels", "dark pixels")
    if scene.layout.kind != "picture":
        up, down = ("Positive weights", "negative ones")
    for index in np.sort(np.argsort(-z)[:_CLASSES]).tolist():
        shown[index] = z[index]
        bias = "" if model.d is None else f", with a bias of {model.d[index]:.2f}"
        caption = (
            f"{up} count for class {class_name(scene, index)}, and {down} against it. "
            f"Its score is {z[index]:.2f}{bias}."
        )
        yield frame(caption, index, 0 * p)
    shown[:] = z
    yield frame(answer_caption(scene, p), int(p.argmax()), p)


MISTAKES = View("mistakes", "Mistakes", _mistakes)
CLASS_BY_CLASS = Walkthrough("classes", "Class by class", _class_by_class, takes_drawing=True)
