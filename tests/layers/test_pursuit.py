import numpy as np
import pytest
from sklearn.linear_model import orthogonal_mp

from uflviz.layers import pursuit
from uflviz.layers.pursuit import matching_pursuit


@pytest.mark.parametrize(("most", "tolerance"), [(5, 0), (16, 3.0)])
def test_it_agrees_with_scikit_learn_for_bases_of_any_length(most, tolerance, monkeypatch):
    monkeypatch.setattr(pursuit, "_BLOCK", 7)
    rng = np.random.default_rng(0)
    A, x = rng.standard_normal((40, 16)), rng.standard_normal((30, 16))
    norms = np.linalg.norm(A, axis=1)
    options = {"tol": tolerance} if tolerance else {"n_nonzero_coefs": most}
    expected = orthogonal_mp(A.T / norms, x.T, **options).T / norms
    np.testing.assert_allclose(matching_pursuit(A, x, most, tolerance), expected, atol=1e-9)


def test_repeated_and_zero_bases_give_the_projection_on_their_span():
    rng = np.random.default_rng(0)
    B, x = rng.standard_normal((3, 8), np.float32), rng.standard_normal((20, 8), np.float32)
    x[0] = 0
    A = np.vstack([B, 2 * B, 0 * B])
    S = matching_pursuit(A, x, 8)
    np.testing.assert_allclose(S @ A, x @ np.linalg.pinv(B) @ B, atol=1e-5)
    assert np.count_nonzero(S, axis=1).tolist() == [0] + [3] * 19
    assert matching_pursuit(A, x[:0], 8).shape == (0, 9)
