"""Sigmoid layers under a classifier, and the cost that trains them together.

The weights are named W1, b1, W2, b2 and so on from the pixels up, and T is the classifier's.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from uflviz.arrays import Array, Weights
from uflviz.layers.dense import affine, layer_gradient, sigmoid, through_sigmoid
from uflviz.layers.model import Model, column_major
from uflviz.layers.penalties import mean_cost, squared_norm
from uflviz.methods.softmax.model import Classifier, cross_entropy, log_softmax
from uflviz.optim.blocks import map_blocks, map_rows, split_rows
from uflviz.optim.cost import Cost
from uflviz.optim.curvature import Covariance
from uflviz.optim.lbfgs import Solve

# Against the first layer's steps. Sparse activations vary far less than pixels do.
_DEEP_GAIN, _OUTPUT_GAIN = 16.0, 0.3


@dataclass(frozen=True)
class Stack(Model):
    """The encoders alone. Its units are those of the top layer."""

    encoders: tuple[tuple[Array, Array], ...] = ()  # W and b of each layer

    @classmethod
    def of(cls, weights: Weights) -> "Stack":
        depth = sum(name.startswith("W") for name in weights)
        return cls(tuple((weights[f"W{i}"], weights[f"b{i}"]) for i in range(1, depth + 1)))

    @classmethod
    def within(cls, model: Model | None) -> "Stack":
        """The layers of a stack, or those under a classifier, which may be none."""
        inner = model.below if isinstance(model, Classifier) else model
        return inner if isinstance(inner, Stack) else Stack()

    def filters(self) -> Array:
        """A deeper unit is drawn as the sum of the pictures below it, each times its weight."""
        return functools.reduce(np.matmul, (W for W, _ in reversed(self.encoders)))

    def encode(self, x: Array) -> Array:
        return map_rows(lambda rows: self.layers(rows)[-1], x)

    def layers(self, x: Array) -> list[Array]:
        activations = [x]
        for W, b in self.encoders:
            activations.append(sigmoid(affine(activations[-1], W, b)))
        return activations[1:]

    def arrays(self) -> Weights:
        return {
            f"{name}{i}": array
            for i, encoder in enumerate(self.encoders, 1)
            for name, array in zip("Wb", encoder, strict=True)
        }

    def matlab(self, order: Array) -> Weights:
        """`theta` is the exercise's packed stack: W1, b1, W2, b2 and so on."""
        arrays = {name: w.reshape(len(w), -1) for name, w in self.arrays().items()}
        arrays["W1"] = arrays["W1"][:, order]
        return {**arrays, "theta": column_major(*arrays.values())}


@dataclass(frozen=True)
class Network(Classifier):
    """A stack and its classifier, trained together. The units shown are the first layer's.

    Fine-tuning saturates the deeper units, and a linear picture of them is then only noise.
    """

    c: Array | None = None  # the biases of sigmoid outputs, if those replace the softmax

    def filters(self) -> Array:
        return Stack.within(self).encoders[0][0]

    def encode(self, x: Array) -> Array:
        return Stack(Stack.within(self).encoders[:1]).encode(x)

    def scores(self, x: Array) -> Array:
        """Sigmoid outputs become probabilities by being scaled to add up to 1."""
        z = super().scores(x)
        return z if self.c is None else np.log(sigmoid(z + self.c))

    def arrays(self) -> Weights:
        return {**super().arrays(), **({} if self.c is None else {"c": self.c})}

    def matlab(self, order: Array) -> Weights:
        return {**super().matlab(order), **({} if self.c is None else {"c": self.c[:, None]})}


def classifier_of(weights: Weights) -> Classifier:
    T, stack = weights["T"], Stack.of(weights)
    return Network(T, stack, weights.get("c")) if stack.encoders else Classifier(T)


def network_cost(
    weights: Weights, x: Array, labels: Array, decay: float, masks: Sequence[Array] = ()
) -> Cost:
    """J = the mean loss + (lambda / 2) |T|^2. With no layers it is softmax regression.

    The loss is the softmax's cross-entropy; with output biases c, the squared error of sigmoids.
    `masks` are dropout's, one a layer.
    """

    def work(rows: slice) -> Weights:
        loss, inputs, deltas = _passes(weights, x[rows], labels[rows], [m[rows] for m in masks])
        *hidden, (dT, dc) = map(layer_gradient, deltas, inputs)
        output = {"T": dT, "c": dc} if "c" in weights else {"T": dT}
        return {"loss": loss, **output, **Stack(tuple(hidden)).arrays()}

    return mean_cost(work, _blocks(weights, x), decay, {"T": weights["T"]})


def adversarial_examples(weights: Weights, x: Array, labels: Array, level: float) -> Array:
    """Each example, moved in the direction in which its loss rises fastest.

    This is Goodfellow, Shlens and Szegedy's (2015) adversarial noise, in the L2 norm. `level` is
    the root mean square of the pixels' changes.
    """
    distance = level * x.shape[1] ** 0.5

    def work(rows: slice) -> Array:
        slope: Array = _passes(weights, x[rows], labels[rows])[2][0] @ weights["W1"]
        slope *= (distance / (np.sqrt(np.vecdot(slope, slope)) + 1e-18))[:, None]
        slope += x[rows]
        return slope

    return np.concatenate(list(map_blocks(work, _blocks(weights, x))))


def _blocks(weights: Weights, x: Array) -> list[slice]:
    return split_rows(len(x), x.shape[1] + sum(len(b) for _, b in Stack.of(weights).encoders))


def _passes(
    weights: Weights, x: Array, labels: Array, masks: Sequence[Array] = ()
) -> tuple[Array, list[Array], list[Array]]:
    """The summed loss; and from the pixels up, each layer's inputs and its deltas."""
    above, encoders = weights["T"], Stack.of(weights).encoders
    inputs, H = [x], []
    for i, (W, b) in enumerate(encoders):
        H.append(sigmoid(affine(inputs[-1], W, b)))
        inputs.append(H[-1] * masks[i] if masks else H[-1])
    z = inputs[-1] @ above.T
    if "c" in weights:
        loss, delta = _squared_error(z + weights["c"], labels)
    else:
        loss, delta = cross_entropy(z, labels)
    deltas = [delta]
    for i in reversed(range(len(encoders))):
        delta, above = through_sigmoid(delta @ above, H[i]), encoders[i][0]
        if masks:
            delta *= masks[i]
        deltas.insert(0, delta)
    return loss, inputs, deltas


def _squared_error(z: Array, labels: Array) -> tuple[Array, Array]:
    y = sigmoid(z)
    residual = y.copy()
    residual[np.arange(len(y)), labels] -= 1
    return squared_norm(residual) / 2, through_sigmoid(residual, y)


def softmax_inverse_hessian(T: Array, x: Array, inputs: Covariance, decay: float) -> Solve:
    """A Gauss-Newton estimate, from a few rows x and the spread of all of them."""
    p = np.exp(log_softmax(x @ T.T))
    solve = inputs.inverse_without_bias((p * (1 - p)).mean(0) / 2, decay, 0.1)
    return lambda g: {"T": solve(g["T"])}


def fine_tuning_scales(weights: Weights, x: Array) -> Solve:
    """Steps as if each layer's inputs were centred, longer in the deeper layers.

    Whitening the inputs too would lower the cost sooner, but by memorising the examples.
    """
    means = [inputs.mean(0) for inputs in (x, *Stack.of(weights).layers(x)[:-1])]

    def solve(g: Weights) -> Weights:
        step = {name: _OUTPUT_GAIN * g[name] for name in ("T", "c") if name in g}
        for i, mean in enumerate(means, 1):
            gain, db = 1.0 if i == 1 else _DEEP_GAIN, g[f"b{i}"]
            step[f"W{i}"] = gain * (g[f"W{i}"] - db[:, None] * mean)
            step[f"b{i}"] = gain * db - step[f"W{i}"] @ mean
        return step

    return solve
