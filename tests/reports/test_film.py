import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from diagram_checks import values
from PIL import Image, ImageSequence
from shapes import write_examples
from small_runs import small_run

from uflviz.errors import InputError
from uflviz.reports.diagrams import network_of
from uflviz.reports.figures import export_page
from uflviz.training.scene import Probe


def test_the_command_line_draws_the_diagram_and_its_walkthrough_without_qt(tmp_path):
    small_run("sparse-autoencoder", hidden=2).train().save(tmp_path / "run.npz")
    script = (
        "import sys; from uflviz.cli import main\n"
        "for kind in ('svg', 'png', 'gif'):\n"
        "    assert not main(['report', 'run.npz', 'network', '--out', f'network.{kind}'])\n"
        "assert 'PySide6' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    texts = set(ElementTree.parse(tmp_path / "network.svg").getroot().itertext())
    assert {"Photo", "Patch", "Hidden units", "Unit 2", "Output"} <= texts
    with Image.open(tmp_path / "network.png") as image:
        assert np.mean(np.array(image.convert("L")) < 200) > 0.05
    with Image.open(tmp_path / "network.gif") as film:
        pictures = {each.convert("RGB").tobytes() for each in ImageSequence.Iterator(film)}
    assert len(pictures) > 3


def test_a_dead_network_is_dim():
    run = small_run("sparse-autoencoder", lambda_=0.1, iterations=60).train()
    assert run.report("network").lit.max() < 0.05


def test_the_users_names_stay_text(tmp_path):
    run = small_run("softmax", data=write_examples(tmp_path, "record")).train()
    export_page(run.report("network"), tmp_path / "network.svg")
    texts = set(ElementTree.parse(tmp_path / "network.svg").getroot().itertext())
    assert {"Ⓐ の", "$x$ <b>", "$^$ <i>ash"} <= texts


@pytest.mark.parametrize(
    ("file", "options", "words"),
    [
        ("a.png", {}, "as .gif"),
        ("a.gif", {"name": "other"}, "This run has: classes"),
        ("a.gif", {"example": 300}, "no such example"),
    ],
)
def test_a_wrong_request_writes_nothing(tmp_path, file, options, words):
    with pytest.raises(InputError, match=words):
        small_run("softmax").train().export_walkthrough(tmp_path / file, **options)
    assert not (tmp_path / file).exists()


@pytest.mark.parametrize("preset", ["exercise", "colour"])
def test_a_patch_cut_by_hand_is_prepared_as_the_training_patches_were(preset):
    run = small_run("sparse-autoencoder", preset).train()
    scene, probe = run.scene(), Probe(5)
    by_hand = replace(probe, example=0, patch=scene.patch_place(probe))
    photo, patch, *_ = network_of(run.experiment)(scene, by_hand).columns
    np.testing.assert_allclose(values(patch), run.dataset.train.x[5], atol=1e-5)
    assert photo.patch is not None
