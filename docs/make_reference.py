"""Write reference.md from the docstrings: `python docs/make_reference.py`."""

import inspect
from pathlib import Path

import uflviz
from uflviz.runs import reproduce

HEAD = """# Python reference

[Python](python.md) shows these in use, and [Settings](settings.md) lists the keywords.
`make_reference.py` writes this page from the docstrings."""


def call(function):
    """Return the function's parameters and their defaults, without the annotations."""
    parameters = inspect.signature(function).parameters.values()
    bare = [each.replace(annotation=each.empty) for each in parameters if each.name != "self"]
    return str(inspect.Signature(bare))


def entry(name, member):
    return f"### `{name}{call(member) if inspect.isfunction(member) else ''}`\n\n" + (
        inspect.getdoc(member)
    )


def reference_page():
    named = {name: getattr(uflviz, name) for name in uflviz.__all__}
    functions = [entry(f"uflviz.{n}", f) for n, f in named.items() if inspect.isfunction(f)]
    functions += [
        entry(f"uflviz.runs.reproduce.{name}", getattr(reproduce, name))
        for name in ("as_command", "as_python")
    ]
    members = [
        entry(f"run.{name}", member)
        for name, member in inspect.getmembers(uflviz.Run)
        if not name.startswith("_")
        and isinstance(member, property | type(call))
        and inspect.getdoc(member)
    ]
    errors = [entry(f"uflviz.{n}", e) for n, e in named.items() if e.__module__ == "uflviz.errors"]
    parts = [HEAD, "## Functions", *functions, "## Run", *members, "## Errors", *errors]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    (Path(__file__).parent / "reference.md").write_text(reference_page(), "utf-8")
