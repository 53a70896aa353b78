"""Sigmoid layers under a classifier, and the cost with which fine-tuning trains them together.

For m examples H0 (m, inputs) with one-hot labels G, and layers i = 1 to n:

    Hi  = sigmoid(H(i-1) Wi' + bi)
    P   = softmax(Hn T' + d)
    J   = -sum(G log P) / m + (lambda / 2) |T|^2

    E   = P - G                                   dT  = E' Hn / m + lambda T
    Dn  = (E T) Hn (1 - Hn)                       dWi = Di' H(i-1) / m
    Di  = (D(i+1) W(i+1)) Hi (1 - Hi)             dbi = the mean row of Di

The exercise has no biases d. DeepLearnToolbox has sigmoid outputs Y = sigmoid(Hn T' + c) in place
of the softmax, with the loss |Y - G|^2 / 2m, so that E = (Y - G) Y (1 - Y).

On a small set that network memorises its examples. Two additions prevent it. A shortcut adds H0 S'
to the scores, so the network contains softmax regression, and dS = E' H0 / m. And `with_decay`
penalises S, and the distance of each Wi from its pre-trained value.
"""

import functools
from collections.abc import Container, Sequence
from dataclasses import dataclass

import numpy as np

from uflviz.arrays import Array, Weights
from uflviz.blocks import map_blocks, map_rows, split_rows
from uflviz.layers.dense import affine, column_sums, layer_gradient, sigmoid, through_sigmoid
from uflviz.layers.model import Model
from uflviz.layers.penalties import mean_cost, squared_norm, weight_decay
from uflviz.layers.softmax import Classifier, cross_entropy
from uflviz.optim.cost import Cost
from uflviz.optim.lbfgs import Solve

# Their steps against the first layer's. Sparse activations vary far less than pixels do.
_DEEP_GAIN, _OUTPUT_GAIN = 16.0, 0.3
_UNCENTRED = 1 / 6  # a layer without biases cannot be centred, so its cost is steeper


def network_cost(
    weights: Weights, x: Array, labels: Array, decay: float, masks: Sequence[Array] = ()
) -> Cost:
    """Return J and its gradient. `masks` are dropout's, one for each hidden layer.

    Its by-products are the mean inputs of the layers, such as "T input", for centring.
    """

    def sums(rows: slice) -> Weights:
        return summed_gradient(weights, x[rows], labels[rows], [mask[rows] for mask in masks])[0]

    means = [f"{W} input" for W, _ in layer_names(weights)]
    return mean_cost(sums, _blocks(weights, x), decay, {"T": weights["T"]}, means)


def summed_gradient(
    weights: Weights, x: Array, labels: Array, masks: Sequence[Array] = ()
) -> tuple[dict[str, Array], Array]:
    """Return the loss, its gradient and each layer's inputs, summed over the rows; and D1."""
    loss, inputs, deltas = backpropagate(weights, x, labels, masks)
    found = {"loss": loss}
    for (W, b), below, delta in zip(layer_names(weights), inputs, deltas, strict=True):
        found[W], db = layer_gradient(delta, below)
        found |= {b: db} if b in weights else {}
        found[f"{W} input"] = column_sums(below)
    if "S" in weights:
        found["S"] = deltas[-1].T @ x
    return found, deltas[0]


def with_decay(cost: Cost, term: str, decay: float, distances: Weights) -> Cost:
    """Return the cost plus (decay / 2) |D|^2, for the distance D of each named weight from rest."""
    gradient = dict(cost.gradient)
    gradient |= {name: gradient[name] + decay * D for name, D in distances.items()}
    return Cost({**cost.terms, term: weight_decay(decay, *distances.values())}, gradient)


def backpropagate(
    weights: Weights, x: Array, labels: Array, masks: Sequence[Array] = ()
) -> tuple[Array, list[Array], list[Array]]:
    """Return the summed loss, the layers' inputs H0 to Hn, and their deltas D1 to Dn and E."""
    encoders, T = Stack.of(weights).encoders, weights["T"]
    inputs, H = [x], []
    for i, (W, b) in enumerate(encoders):
        H.append(sigmoid(affine(inputs[-1], W, b)))
        inputs.append(H[-1] * masks[i] if masks else H[-1])
    z = _outputs(weights, x, inputs[-1])
    loss, delta = _squared_error(z, labels) if "c" in weights else cross_entropy(z, labels)
    deltas, above = [delta], T
    for i in reversed(range(len(encoders))):
        delta, above = through_sigmoid(delta @ above, H[i]), encoders[i][0]
        if masks:
            delta *= masks[i]
        deltas.insert(0, delta)
    return loss, inputs, deltas


def _outputs(weights: Weights, x: Array, top: Array) -> Array:
    """Return what the softmax, or the output sigmoids, take from the top layer's activations."""
    z: Array = top @ weights["T"].T + weights.get("c", weights.get("d", 0))
    return z + x @ weights["S"].T if "S" in weights else z


def class_scores(weights: Weights, x: Array, top: Array) -> Array:
    """Return the classes' scores, (examples, classes), from the top layer's activations.

    Sigmoid outputs get the scores whose probabilities are those outputs over their sum.
    """
    z = _outputs(weights, x, top)
    return np.log(sigmoid(z)) if "c" in weights else z


def _squared_error(z: Array, labels: Array) -> tuple[Array, Array]:
    """Return |Y - G|^2 / 2 for Y = sigmoid(z), and its gradient in z."""
    y = sigmoid(z)
    residual = y.copy()
    residual[np.arange(len(y)), labels] -= 1
    return squared_norm(residual) / 2, through_sigmoid(residual, y)


def layer_names(weights: Weights) -> list[tuple[str, str]]:
    """Return the names of each layer's weights and biases, from the first to the output."""
    hidden = [(f"W{i}", f"b{i}") for i in range(1, len(Stack.of(weights).encoders) + 1)]
    return [*hidden, ("T", "c" if "c" in weights else "d")]


def _blocks(weights: Weights, x: Array) -> list[slice]:
    return split_rows(len(x), x.shape[1] + sum(len(b) for _, b in Stack.of(weights).encoders))


@dataclass(frozen=True)
class Stack(Model):
    """The hidden layers alone. Its units are those of the top layer."""

    encoders: tuple[tuple[Array, Array], ...] = ()  # W and b of each layer

    @classmethod
    def of(cls, weights: Weights) -> "Stack":
        """Return the layers W1, b1, W2, b2 and so on that are among the weights."""
        depth = sum(name.startswith("W") for name in weights)
        return cls(tuple((weights[f"W{i}"], weights[f"b{i}"]) for i in range(1, depth + 1)))

    @classmethod
    def within(cls, model: Model | None) -> "Stack":
        """Return the hidden layers of the model that any of a stack's stages has left."""
        return cls.of(model.arrays() if model else {})

    def up_to(self, depth: int) -> "Stack":
        return Stack(self.encoders[:depth])

    def filters(self) -> Array:
        """Return each top unit as the sum of the filters below it, each times its weight."""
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


@dataclass(frozen=True)
class Network(Classifier):
    """A stack and its output layer, trained together. Its units are those of the first layer.

    Fine-tuning saturates the deeper units, and a linear picture of them is then only noise.
    """

    weights: Weights

    def scores(self, x: Array) -> Array:
        weights, stack = self.weights, Stack.of(self.weights)
        return map_rows(lambda rows: class_scores(weights, rows, stack.encode(rows)), x)

    def filters(self) -> Array:
        return self.weights["W1"]

    def encode(self, x: Array) -> Array:
        return Stack.of(self.weights).up_to(1).encode(x)

    def layers(self, x: Array) -> list[Array]:
        return Stack.of(self.weights).layers(x)

    def arrays(self) -> Weights:
        return self.weights


def adversarial_examples(weights: Weights, x: Array, labels: Array, level: float) -> Array:
    """Return each example, moved in the direction in which its loss rises fastest.

    This is Goodfellow, Shlens and Szegedy's (2015) adversarial noise, in the L2 norm. `level` is
    the root mean square of the changes to an example's values.
    """
    distance = level * x.shape[1] ** 0.5

    def moved(rows: slice) -> Array:
        slope: Array = backpropagate(weights, x[rows], labels[rows])[2][0] @ weights["W1"]
        slope *= (distance / (np.sqrt(np.vecdot(slope, slope)) + 1e-18))[:, None]
        slope += x[rows]
        return slope

    return np.concatenate(list(map_blocks(moved, _blocks(weights, x))))


def with_centred_biases(weights: Weights, x: Array, kept: Container[str]) -> Weights:
    """Return the weights with biases that give each unit a mean input of 0 on x, except `kept`."""
    centred = dict(weights)
    for depth, (W, b) in enumerate(layer_names(weights)):
        if b in weights and b not in kept:
            centred[b] = -weights[W] @ (x, *Stack.of(centred).layers(x))[depth].mean(0)
    return centred


def fine_tuning_preconditioner(weights: Weights, x: Array) -> Solve:
    """Return steps as if each layer's inputs were centred, and longer in the deeper layers.

    Whitening the inputs too would lower the cost sooner, but by memorising the examples.
    """
    means = [inputs.mean(0) for inputs in (x, *Stack.of(weights).layers(x))]
    gains = [1.0, *[_DEEP_GAIN] * (len(means) - 2), _OUTPUT_GAIN]

    def solve(g: Weights) -> Weights:
        step = {}
        for (W, b), mean, gain in zip(layer_names(weights), means, gains, strict=True):
            if b in g:
                step[W] = gain * (g[W] - g[b][:, None] * mean)
                step[b] = gain * g[b] - step[W] @ mean
            else:
                step[W] = _UNCENTRED * gain * g[W]
        return step

    return solve
