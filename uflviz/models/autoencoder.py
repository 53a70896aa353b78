"""The sparse autoencoder of the UFLDL exercises."""

from dataclasses import dataclass

import numpy as np

from uflviz.arrays import Array, Weights
from uflviz.models.dense import affine, column_sums, layer_gradient, sigmoid, through_sigmoid
from uflviz.models.model import Model
from uflviz.models.penalties import kl_sparsity, squared_norm, weight_decay
from uflviz.optim.blocks import map_rows, split_rows, sum_blocks
from uflviz.optim.cost import Cost


@dataclass(frozen=True)
class Autoencoder(Model):
    W1: Array  # (hidden, visible)
    W2: Array  # (visible, hidden)
    b1: Array
    b2: Array
    linear: bool = False  # no sigmoid on the output

    def filters(self) -> Array:
        return self.W1

    def encode(self, x: Array) -> Array:
        return map_rows(lambda rows: sigmoid(affine(rows, self.W1, self.b1)), x)

    def decode(self, codes: Array) -> Array:
        z = affine(codes, self.W2, self.b2)
        return z if self.linear else sigmoid(z)

    def arrays(self) -> Weights:
        return {"W1": self.W1, "W2": self.W2, "b1": self.b1, "b2": self.b2}


def sparse_cost(net: Autoencoder, x: Array, decay: float, rho: float, beta: float) -> Cost:
    """J = |Y - X|^2 / 2m + (lambda / 2)(|W1|^2 + |W2|^2) + beta sum KL(rho || p).

    Two passes over the blocks, because every delta needs the mean activations p of all rows.
    """
    m, hidden = len(x), len(net.W1)
    blocks = split_rows(m, x.shape[1] + hidden)
    H: dict[int, Array] = {}

    def encode(rows: slice) -> Weights:
        H[rows.start] = sigmoid(affine(x[rows], net.W1, net.b1))
        return {"p": column_sums(H[rows.start])}

    p = sum_blocks(encode, blocks)["p"] / m
    sparsity, push = kl_sparsity(p, rho, beta)
    push = push.astype(x.dtype)

    def backpropagate(rows: slice) -> Weights:
        h = H.pop(rows.start)
        y = net.decode(h)
        residual = y - x[rows]
        error = squared_norm(residual) / 2
        output_delta = residual if net.linear else through_sigmoid(residual, y)
        hidden_delta = through_sigmoid(affine(output_delta, net.W2.T, push), h)
        dW1, db1 = layer_gradient(hidden_delta, x[rows])
        dW2, db2 = layer_gradient(output_delta, h)
        return {"error": error, "W1": dW1, "W2": dW2, "b1": db1, "b2": db2}

    means = {name: total / m for name, total in sum_blocks(backpropagate, blocks).items()}
    terms = {
        "error": float(means.pop("error")),
        "weight_decay": weight_decay(decay, net.W1, net.W2),
        "sparsity": sparsity,
    }
    means["W1"] += decay * net.W1
    means["W2"] += decay * net.W2
    return Cost(terms, means, {"mean_activation": np.asarray(p)})
