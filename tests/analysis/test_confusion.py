"""The confusion matrix, and the reading of a drawing by a classifier."""

import numpy as np
import pytest
from PIL import Image

import uflviz
from uflviz.analysis.confusion import Confusion
from uflviz.analysis.drawing import centre_like_mnist


@pytest.fixture(scope="module")
def softmax():
    return uflviz.train("softmax", examples=3000, iterations=20)


def test_a_confusion_cell_holds_its_examples(softmax):
    test = softmax.dataset.test
    confusion = Confusion.of(softmax.scene().model, test)
    assert confusion.accuracy == softmax.results()["test_accuracy"]
    rows = confusion.examples(4, 9)
    assert len(rows) == confusion.counts[4, 9] > 0
    assert (set(test.y[rows]), set(softmax.predict(test.x[rows]))) == ({4}, {9})
    assert len(confusion.mistakes()) == len(test.x) - confusion.counts.trace()


def test_a_digit_drawn_anywhere_at_any_size_is_read_like_mnists(softmax):
    digits, drawn = softmax.dataset.test.x[:100].reshape(-1, 28, 28), []
    for index, digit in enumerate(digits):
        side, pad = 50 + index, np.zeros((200, 200), np.float32)
        pad[:side, -side:] = Image.fromarray(digit).resize((side, side), Image.Resampling.BILINEAR)
        drawn.append(centre_like_mnist(pad, (28, 28)))
    assert np.mean(softmax.predict(drawn, prepared=True) == softmax.predict(digits)) > 0.9
    assert np.abs(drawn - digits).mean() < 0.04


@pytest.mark.parametrize("shape", [(28, 28), (5, 40), (8, 8, 3), (1, 1)])
def test_any_drawing_fits_any_shape(shape):
    dot = np.zeros((64, 64))
    assert not centre_like_mnist(dot, shape).any()
    dot[3, 60] = 0.5
    for drawing in (dot, np.eye(64), np.ones((64, 64))):
        example = centre_like_mnist(drawing, shape)
        assert (example.shape, example.max()) == (shape, 1)
