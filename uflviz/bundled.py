"""Where the files that ship with uflviz are."""

from pathlib import Path


def resource(name: str) -> Path:
    """Return the path of a bundled file.

    A wheel has `resources/` inside the package, and a checkout has it beside the package.
    """
    package = Path(__file__).parent
    inside = package / "resources"
    return (inside if inside.is_dir() else package.parent / "resources") / name
