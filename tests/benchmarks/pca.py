"""PCA beside scikit-learn's, on wide and on tall data, with 50 components."""

import numpy as np
from harness import Result, fastest, fastest_peer

import uflviz
from uflviz.bundled import resource

K = 50


def rows(x):
    from sklearn.decomposition import PCA

    flat = x.reshape(len(x), -1)
    size, options = "{:,} x {:,}".format(*flat.shape), {"patch": 0, "hidden": K}
    whole, run = fastest(lambda: uflviz.train("pca", data=x, **options))
    note = f"the whole call, of which solving takes {run.state.seconds:.3g} s"
    yield Result(f"PCA, {size}", whole, fastest_peer(lambda: PCA().fit(flat), 2)[0], note=note)
    peer, pca = fastest_peer(lambda: PCA(K).fit(flat))
    yield Result(f"PCA, {size}", whole, peer, note=f"ours finds all components, the peer {K}")
    doubles = flat.astype(float)
    whole = fastest(lambda: uflviz.train("pca", data=doubles, **options))[0]
    yield Result(f"PCA, {size}", whole, fastest_peer(lambda: PCA().fit(doubles))[0], note="float64")

    codes, white = run.encode(x), PCA(K, whiten=True).fit(flat)
    zca = uflviz.train("pca", data=x, outputs="zca", **options)
    for job, ours, theirs in (
        ("transform", lambda: run.encode(x), lambda: pca.transform(flat)),
        ("inverse", lambda: run.decode(codes), lambda: pca.inverse_transform(codes)),
        ("ZCA whitening", lambda: zca.encode(x), lambda: white.transform(flat) @ white.components_),
    ):
        yield Result(f"PCA {job}, {size}", fastest(ours)[0], fastest_peer(theirs)[0])


def job_pca():
    patches = uflviz.start("pca", patch=64, examples=1000).dataset.train.x
    yield from rows(np.array(patches).reshape(-1, 64, 64))
    with np.load(resource("mnist.npz")) as digits:
        yield from rows(digits["x_train"].reshape(-1, 28, 28) / np.float32(255))
