"""A grid search on scikit-learn's digits, with each transformer and with BernoulliRBM."""

from harness import Result, fastest_peer
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neural_network import BernoulliRBM
from sklearn.pipeline import Pipeline

from uflviz import estimators


def search(transformer, size):
    """Return the seconds that a search over three sizes takes, and its best score."""
    x, y = load_digits(return_X_y=True)
    pipeline = Pipeline([("codes", transformer), ("class", LogisticRegression(max_iter=1000))])
    grid = GridSearchCV(pipeline, {f"codes__{size}": [50, 100, 200]}, cv=3)
    return fastest_peer(lambda: grid.fit(x / 16, y).best_score_, repeats=2)


def job_estimators():
    peer, peer_score = search(BernoulliRBM(random_state=0), "n_components")
    for name in estimators.__all__:
        seconds, score = search(getattr(estimators, name)(random_state=0), "hidden")
        yield Result(
            f"grid search, {name}", seconds, peer, note=f"{score:.1%} against {peer_score:.1%}"
        )
