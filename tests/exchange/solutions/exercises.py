"""Right answers to the exercises, written from their formulas. Tests plant bugs in this text."""

import numpy as np


def sigmoid(z):
    return 1 / (1 + np.exp(-z))


def split(theta, *shapes):
    pieces = np.split(theta, np.cumsum([np.prod(shape) for shape in shapes])[:-1])
    return [piece.reshape(shape, order="F") for piece, shape in zip(pieces, shapes, strict=True)]


def join(*arrays):
    return np.concatenate([array.ravel(order="F") for array in arrays])


def sparseAutoencoderCost(theta, n, h, lam, rho, beta, data):
    W1, W2, b1, b2 = split(theta, (h, n), (n, h), (h, 1), (n, 1))
    m = data.shape[1]
    a2 = sigmoid(W1 @ data + b1)
    a3 = sigmoid(W2 @ a2 + b2)
    p = a2.mean(axis=1, keepdims=True)
    cost = 0.5 * np.sum((a3 - data) ** 2) / m + lam / 2 * (np.sum(W1**2) + np.sum(W2**2))
    cost += beta * np.sum(rho * np.log(rho / p) + (1 - rho) * np.log((1 - rho) / (1 - p)))
    push = beta * (-rho / p + (1 - rho) / (1 - p))
    d3 = (a3 - data) * a3 * (1 - a3)
    d2 = (W2.T @ d3 + push) * a2 * (1 - a2)
    gW1, gW2 = d2 @ data.T / m + lam * W1, d3 @ a2.T / m + lam * W2
    gb1, gb2 = d2.sum(1) / m, d3.sum(1) / m
    return cost, join(gW1, gW2, gb1, gb2)


def softmaxCost(theta, classes, n, lam, data, labels):
    (T,) = split(theta, (classes, n))
    P, G = np.exp(T @ data), np.eye(classes)[labels].T
    P /= P.sum(axis=0, keepdims=True)
    count = len(labels)
    cost = -np.sum(G * np.log(P)) / count + lam / 2 * np.sum(T**2)
    return cost, join((P - G) @ data.T / count + lam * T)


def stackedAECost(theta, n, top, classes, netconfig, lam, data, labels):
    h, examples = netconfig.layersizes[0], len(labels)
    T, W1, b1, W2, b2 = split(theta, (classes, top), (h, n), (h, 1), (top, h), (top, 1))
    H1 = sigmoid(W1 @ data + b1)
    H2 = sigmoid(W2 @ H1 + b2)
    cost, gT = softmaxCost(join(T), classes, top, lam, H2, labels)
    E = (np.exp(T @ H2) / np.exp(T @ H2).sum(0) - np.eye(classes)[labels].T) / examples
    D2 = T.T @ E * H2 * (1 - H2)
    D1 = W2.T @ D2 * H1 * (1 - H1)
    return cost, join(gT, D1 @ data.T, D1.sum(1), D2 @ H1.T, D2.sum(1))


def sparseCodingWeightCost(A, S, n, k, X, gamma, lam, epsilon, V):
    E = A @ S - X
    return np.mean(np.sum(E**2, 0)) + gamma * np.sum(A**2), join(
        2 * E @ S.T / len(X.T) + 2 * gamma * A
    )


def sparseCodingFeatureCost(A, S, n, k, X, gamma, lam, epsilon, V):
    R, patches = np.sqrt(V @ S**2 + epsilon), X.shape[1]
    cost = np.sum((A @ S - X) ** 2) / patches + lam * R.sum() + gamma * np.sum(A**2)
    return cost, 2 * A.T @ (A @ S - X) / patches + lam * S * (V.T @ (1 / R))
