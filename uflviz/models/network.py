"""Sigmoid layers under a classifier, and the cost that trains them together.

The weights are named W1, b1, W2, b2 and so on from the pixels up, and T is the classifier's.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from uflviz.arrays import Array, Weights
from uflviz.models.dense import affine, layer_gradient, sigmoid, through_sigmoid
from uflviz.models.model import Model, column_major
from uflviz.models.penalties import mean_cost, squared_norm
from uflviz.models.softmax import Classifier, cross_entropy, log_softmax
from uflviz.optim.blocks import map_rows, split_rows
from uflviz.optim.cost import Cost
from uflviz.optim.curvature import Spread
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
    T, encoders = weights["T"], Stack.of(weights).encoders

    def work(rows: slice) -> Weights:
        inputs, H = [x[rows]], []
        for i, (W, b) in enumerate(encoders):
            H.append(sigmoid(affine(inputs[-1], W, b)))
            inputs.append(H[-1] * masks[i][rows] if masks else H[-1])
        z = inputs[-1] @ T.T
        sums = {}
        if "c" in weights:
            sums["loss"], delta = _squared_error(z + weights["c"], labels[rows])
            sums["T"], sums["c"] = layer_gradient(delta, inputs[-1])
        else:
            sums["loss"], delta = cross_entropy(z, labels[rows])
            sums["T"], _ = layer_gradient(delta, inputs[-1])
        above = T
        for i in reversed(range(len(encoders))):
            delta = through_sigmoid(delta @ above, H[i])
            if masks:
                delta *= masks[i][rows]
            sums[f"W{i + 1}"], sums[f"b{i + 1}"] = layer_gradient(delta, inputs[i])
            above = encoders[i][0]
        return sums

    width = x.shape[1] + sum(len(b) for _, b in encoders)
    return mean_cost(work, split_rows(len(x), width), decay, {"T": T})


def _squared_error(z: Array, labels: Array) -> tuple[Array, Array]:
    y = sigmoid(z)
    residual = y.copy()
    residual[np.arange(len(y)), labels] -= 1
    return squared_norm(residual) / 2, through_sigmoid(residual, y)


def softmax_inverse_hessian(T: Array, x: Array, inputs: Spread, decay: float) -> Solve:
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
