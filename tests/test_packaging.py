import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_a_wheel_gets_every_package():
    """The list is written out, because `resources/` is renamed on its way into the wheel."""
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    folders = {
        ".".join(path.relative_to(ROOT).parent.parts) for path in ROOT.glob("uflviz/**/*.py")
    }
    assert set(listed) == folders | {"uflviz.resources"}
