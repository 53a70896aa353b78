"""Write settings.md from the experiments' declarations: `python docs/make_settings.py`."""

from collections import defaultdict
from pathlib import Path

from uflviz import methods
from uflviz.training.kinds import Choice, show

HEAD = """# Settings

Each is a flag (`--beta 3`), a Python keyword (`beta=3`; `lambda_`, `classifier_rate`) and a control
in the window. A **bold** one is live: it acts on the running model. Some defaults follow your data,
but a value that you give is always used. `uflviz train EXPERIMENT --help` gives the allowed ranges.
`make_settings.py` writes this page."""

SHARED = """## Shared settings

Their defaults are listed under each experiment. A condition holds only in an experiment that has
the setting which it names."""


def table(titles, rows):
    lines = [titles, ["---"] * len(titles), *rows]
    cells = ([cell.replace("|", r"\|") for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def effect(setting):
    """Return the setting's help, with its choices and the conditions of its use."""
    needs = " and ".join(
        f"{name} {' or '.join(map(show, values))}" for name, values in setting.when if values
    )
    takes = f" It is {choices(setting)}." if choices(setting) else ""
    return setting.help + takes + (f" Only with {needs}." if needs else "")


def choices(setting):
    return setting.kind.allowed if isinstance(setting.kind, Choice) else ""


def label(setting):
    return f"**`{setting.name}`**" if setting.live else f"`{setting.name}`"


def shared_settings():
    """Return, by name, the commonest declaration of each setting that several experiments have."""
    uses = defaultdict(list)
    for experiment in methods.every():
        for setting in experiment.defaults().declared.values():
            uses[setting.name, setting.help].append(setting)
    commonest = {
        name: max(each, key=lambda one: sum(effect(one) == effect(other) for other in each))
        for (name, _), each in sorted(uses.items(), key=lambda use: len(use[1]))
        if len(each) > 1
    }
    return dict(sorted(commonest.items()))


def section(experiment, shared):
    defaults, listed, own, presets = experiment.defaults(), [], [], []
    for setting in defaults.declared.values():
        if (usual := shared.get(setting.name)) and usual.help == setting.help:
            other = f" ({choices(setting)})" if choices(setting) != choices(usual) else ""
            listed.append(f"{label(setting)} {show(setting.default)}{other}")
        else:
            own.append([label(setting), show(setting.default), effect(setting)])
    for preset in experiment.presets:
        changes = experiment.defaults(preset.name).changes_from(defaults)
        changed = ", ".join(f"{name} {show(value)}" for name, value in changes.items())
        presets.append([f"`{preset.name}`", preset.summary, changed])
    return [
        f"## `{experiment.name}`",
        f"Defaults of the shared settings: {', '.join(listed)}.",
        *([table(["setting", "default", "effect"], own)] if own else []),
        table(["preset", "what", "changes"], presets),
    ]


def settings_page():
    shared = shared_settings()
    rows = [[f"`{name}`", effect(setting)] for name, setting in shared.items()]
    parts = [HEAD, SHARED, table(["setting", "effect"], rows)]
    parts += [part for experiment in methods.every() for part in section(experiment, shared)]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    (Path(__file__).parent / "settings.md").write_text(settings_page(), "utf-8")
