import os
from pathlib import Path

import numpy as np
import pytest

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

TESTS = Path(__file__).parent
# The courses' own files cannot be shipped. Name a folder that holds them to run their tests.
COURSE_FILES = Path(os.environ.get("UFLVIZ_COURSE_FILES", TESTS / "course-files"))


@pytest.fixture(autouse=True)
def private_home(tmp_path_factory, monkeypatch):
    """No test reads or writes the user's own recent runs."""
    monkeypatch.setenv("UFLVIZ_HOME", str(tmp_path_factory.mktemp("home")))


@pytest.fixture(scope="session")
def course_file():
    def find(name):
        if not (COURSE_FILES / name).exists():
            pytest.skip(f"{name} is not in UFLVIZ_COURSE_FILES")
        return COURSE_FILES / name

    return find


@pytest.fixture(scope="session")
def reference():
    """A case of what MATLAB solutions computed: examples in columns, column-major pixels."""
    with np.load(TESTS / "reference.npz") as file:
        arrays = dict(file)
    return lambda case: {
        key.split(".")[1]: array for key, array in arrays.items() if key.split(".")[0] == case
    }
