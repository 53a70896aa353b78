"""Centring (Montavon and Müller 2012; Melchior, Fischer and Wiskott 2016).

A layer W x + b is trained as if it were written W (x - mean) + a, where a = b + W mean. The model
is the same, but a step in W no longer moves the layer's mean output, so learning does not depend
on whether the ink is dark or light. Only the ordinary weights W and b are ever stored:

    the gradient of W at a fixed a is   dW - db mean'
    after W has moved by ΔW, add        -ΔW mean   to b
"""

from typing import NamedTuple

import numpy as np

from uflviz.arrays import Array, Weights


class Centre(NamedTuple):
    """The names of a layer's weights and biases, and the mean of its inputs.

    A matrix that is used in both directions, as in an RBM, has a centre for each.
    """

    W: str  # (outputs, inputs), or (inputs, outputs) if `transposed`; later axes are flattened
    b: str  # (outputs,)
    mean: Array  # (inputs,)
    transposed: bool = False

    def gradient_offset(self, gradient: Weights, rows: slice) -> Array:
        """Return these rows of db mean', which centring subtracts from dW."""
        db = gradient[self.b].astype(self.mean.dtype, copy=False)
        left, right = (self.mean, db) if self.transposed else (db, self.mean)
        outer: Array = np.dot(left[rows, None], right[None])  # twice as fast as np.outer
        return outer

    def bias_offset(self, weights: Weights) -> Array:
        """Return W mean, by which the centred bias exceeds the ordinary one."""
        W = weights[self.W].reshape(len(weights[self.W]), -1)
        offset: Array = (W.T if self.transposed else W) @ self.mean
        return offset
