"""The training contract. Every bundled preset is held to it, and so are the manual's examples."""

import copy
import gc
import itertools
import weakref
from pathlib import Path

import numpy as np
import pytest
from diagram_checks import assert_diagram_is_the_models
from scipy.signal import correlate2d
from scipy.special import expit, softmax
from small_runs import EXAMPLES, PRESETS, small_run

import uflviz
from uflviz import progress
from uflviz.analysis.pages import Chart, Tiles
from uflviz.reports.check import check_gradients
from uflviz.reports.diagrams import walkthroughs_of
from uflviz.training.experiment import Capability
from uflviz.training.kinds import Choice, Count, Log, Switch
from uflviz.training.scene import Probe


@pytest.fixture(
    scope="module",
    params=[*PRESETS, *((path, None) for path in EXAMPLES)],
    ids=lambda pair: f"{Path(pair[0]).stem}/{pair[1]}",
)
def unstarted(request):
    return small_run(*request.param)


@pytest.fixture(scope="module")
def trained(unstarted):
    return unstarted.copy().train()


def arrays_of(state):
    return [
        array for weights in (*state.weights, state.optimiser_state) for array in weights.values()
    ]


def same_weights(a, b):
    a, b = (np.concatenate([w.ravel() for own in s.weights for w in own.values()]) for s in (a, b))
    return np.array_equal(a, b)


def ends_of(setting):
    kind = setting.kind
    if isinstance(kind, Choice | Switch):
        return kind.options if isinstance(kind, Choice) else (False, True)
    if isinstance(kind, Count):
        return kind.low, kind.slider_high or kind.high
    return 0.0 if isinstance(kind, Log) and kind.zero else kind.low, kind.high


def live_settings(run):
    live = [setting for setting in run.settings.in_use() if setting.live]
    return [setting for setting in live if any(stage.reads(setting.name) for stage in run.stages)]


def steered(unstarted, changes):
    run = unstarted.copy()
    run.step()
    run.steer(**changes)
    list(run.steps())
    return run


def assert_finite(page):
    assert page.caption
    for item in itertools.chain(*page.rows):
        if isinstance(item, Tiles):
            assert np.isfinite(item.scaled()).all()
        if isinstance(item, Chart):
            assert all(np.isfinite(series.y).all() for series in item.series)


def test_the_seed_decides_the_result(trained):
    name, preset = trained.experiment.name, trained.preset
    assert same_weights(small_run(trained.experiment, preset).train().state, trained.state)
    fixed = (name, preset) == ("rbm", "course")  # the course brings its own random numbers
    assert (
        same_weights(small_run(trained.experiment, preset, seed=1).train().state, trained.state)
        == fixed
    )


def test_states_never_change(unstarted):
    seen = [(state, copy.deepcopy(arrays_of(state))) for state in unstarted.copy().steps()]
    assert [state.step for state, _ in seen] == list(range(len(seen)))
    for state, arrays in seen:
        assert all(map(np.array_equal, arrays_of(state), arrays))
        assert not any(array.flags.writeable for array in arrays_of(state))


def test_each_live_setting_has_an_effect_and_finite_ends(unstarted):
    for setting in live_settings(unstarted):
        ends = ends_of(setting)
        runs = [steered(unstarted, {setting.name: end}) for end in (ends[0], ends[-1])]
        for run in runs:
            assert all(np.isfinite(array).all() for array in arrays_of(run.state)), setting.name
            assert np.isfinite(list(run.results().values())).all(), setting.name
        low, high = (run.state for run in runs)
        assert not same_weights(low, high) or low.metrics != high.metrics, setting.name


@pytest.mark.parametrize("end", [0, -1])
def test_it_recovers_from_the_corners_of_its_sliders(unstarted, trained, end):
    live = live_settings(unstarted)
    run = steered(unstarted, {setting.name: ends_of(setting)[end] for setting in live})
    assert np.isfinite(run.filters).all()
    run.steer(**{setting.name: unstarted.settings[setting] for setting in live})
    unsteered = trained.results()["dead_units"]  # a shrunk `toolbox` saturates by itself
    assert run.train().results()["dead_units"] <= max(unsteered, len(run.filters) / 2)


def test_going_on_from_any_state_ends_as_the_uninterrupted_run_does(trained):
    """L-BFGS starts again with an empty history, so within its stages only the cost must fall."""
    for state in trained.history.snapshots[:-1]:
        run = trained.copy()
        run.rewind(state.step)
        run.train()
        assert run.finished and run.state.stage == trained.state.stage
        if "sample" in state.metrics and state.iteration and not state.stop:
            assert run.state.results[state.stage]["cost"] < state.metrics["cost"]
        else:
            assert same_weights(run.state, trained.state), state.step


def textbook_codes(run, w, x):
    """Return the codes by the papers' formulas, from the weights under their names in run.npz."""
    name = run.experiment.name
    if name == "softmax":
        return softmax(x @ w["T"].T + w.get("d", 0), axis=1)
    if name == "rbm":
        return expit((x - w.get("mean", 0)) / w.get("sigma", 1) @ w["W"].T + w.get("c", 0))
    if name == "pca" and run.settings["outputs"] == "components":
        return (x - x.mean(1, keepdims=True)) @ w["U"][:, : len(run.filters)]
    if name == "convolutional-autoencoder":
        pictures = x.reshape(-1, *run.layout.shape)
        z = np.array([[correlate2d(p, k, "valid").max() for k in w["W"]] for p in pictures])
        return 1.7159 * np.tanh(2 / 3 * (z + w["b"]))
    if name == "convolutional-stack":  # its own tests follow the formulas through every layer
        return None
    for layer in itertools.takewhile(lambda i: f"b{i}" in w, itertools.count(1)):
        if layer == 1 or name == "stacked-autoencoder":
            x = expit(x @ w[f"W{layer}"].T + w[f"b{layer}"])
    return x if "W1" in w else None


def test_its_codes_follow_from_its_saved_weights(trained, tmp_path):
    trained.save(tmp_path / "run.npz")
    x = trained.dataset.train.x[:5]
    codes, w = trained.encode(x), dict(np.load(tmp_path / "run.npz"))
    expected = textbook_codes(trained, w, np.asarray(x, np.float64))
    if expected is not None:
        if codes.ndim == 4:  # feature maps, in which pooling has left zeros
            codes, expected = codes.max((2, 3)).clip(0), expected.clip(0)
        np.testing.assert_allclose(codes, expected, atol=1e-4)
    elif (
        "A" in w
    ):  # sparse codes have no formula, but the bases must rebuild the examples from them
        np.testing.assert_allclose(codes @ w["A"].T, trained.reconstruct(x), atol=1e-4)
        assert np.linalg.norm(codes @ w["A"].T - x) < np.linalg.norm(x)
    assert np.ptp(codes, axis=0).max() > 0


def test_a_change_overtakes_a_step_and_is_replayed(unstarted, trained):
    live = live_settings(unstarted)
    name, ends = live[0].name, ends_of(live[0])
    run, wanted = unstarted.copy().train(until=0), itertools.cycle((ends[0], ends[-1]))

    class Dragging(progress.Control):
        def check(self):
            if next(checks):
                run.steer(**{name: next(wanted)})

    checks = itertools.count()
    with progress.controlled_by(Dragging()):
        states = [run.step(), run.step()]
    assert [state.step for state in states] == [1, 2]
    assert states[0].event or trained.state.step == 1  # PCA is solved in one go
    replay = uflviz.start(run.experiment, replay=run)
    list(replay.steps())
    assert same_weights(replay.state, run.state)


def test_it_saves_reopens_and_goes_on(trained, tmp_path):
    trained.save(tmp_path / "run.npz")
    original, opened = trained.copy(), uflviz.load(tmp_path / "run.npz", trained.experiment)
    assert opened.history.rows == original.history.rows
    assert opened.settings == original.settings
    assert opened.results() == original.results()
    assert np.array_equal(np.load(tmp_path / "run.npz")["filters"], original.filters)
    assert same_weights(opened.step(), original.step())


def test_it_does_what_it_declares(trained):
    x = trained.dataset.train.x[:5]
    capabilities = trained.experiment.capabilities
    assert len(trained.encode(x)) == 5
    if Capability.RECONSTRUCTS in capabilities:
        assert trained.reconstruct(x).shape == x.shape
    if Capability.CLASSIFIES in capabilities and trained.layout.classes is not None:
        assert set(trained.predict(x)) <= set(trained.layout.classes)
    for row in trained.history.rows:
        if row.iteration:
            assert {term.metric for term in trained.stages[row.stage].terms} & set(row.metrics)


def test_its_views_and_walks_work_at_every_stage(trained):
    firsts = {state.stage: state for state in reversed(trained.history.snapshots)}
    for state in (*firsts.values(), trained.state):
        scene = trained.scene(state)
        for view in trained.experiment.views:
            if not view.on_demand:
                assert_finite(view.page(scene, Probe(3)))
        for walk in walkthroughs_of(trained.experiment):
            for frame in itertools.islice(walk.frames(scene, Probe(3)), 3):
                assert_finite(frame)


def test_its_diagram_shows_the_model(trained):
    assert_diagram_is_the_models(trained)


def test_its_gradients_are_right(unstarted):
    page, passed = check_gradients(unstarted.experiment, unstarted.settings, seed=0)
    assert passed, page.caption


def test_a_run_dropped_in_mid_training_needs_no_collection(unstarted):
    gc.disable()
    try:
        run = unstarted.copy()
        run.source.loaded = copy.copy(run.dataset)
        data = weakref.ref(run.train(until=1).dataset)
        del run
        assert data() is None
    finally:
        gc.enable()
