"""Write settings.md from the experiments' declarations: `python docs/make_settings.py`."""

from pathlib import Path

from uflviz import methods
from uflviz.training.kinds import show

HEAD = """# Settings

Each is a flag (`--beta 3`), a Python keyword (`beta=3`; `lambda_`, `classifier_rate`) and a control
in the window. A live setting acts on the running model. `make_settings.py` writes this page."""


def setting_row(setting):
    needs = " and ".join(
        f"{name} {' or '.join(map(show, values))}" for name, values in setting.when if values
    )
    help = setting.help.replace("|", r"\|") + (f" Only with {needs}." if needs else "")
    live = "live" if setting.live else ""
    return (
        f"| `{setting.name}` | {show(setting.default)} | {setting.kind.allowed} | {live} | {help} |"
    )


def preset_row(experiment, preset):
    changes = experiment.defaults(preset.name).changes_from(experiment.defaults())
    listed = ", ".join(f"{name} {show(value)}" for name, value in changes.items())
    return f"| `{preset.name}` | {preset.summary} | {listed} |"


def settings_page():
    parts = [HEAD]
    for experiment in methods.every():
        settings = map(setting_row, experiment.defaults().declared.values())
        presets = (preset_row(experiment, preset) for preset in experiment.presets)
        parts += [
            f"## `{experiment.name}`",
            "\n".join(["| setting | default | takes | | effect |", "|---" * 5 + "|", *settings]),
            "\n".join(["| preset | what | changes |", "|---" * 3 + "|", *presets]),
        ]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    (Path(__file__).parent / "settings.md").write_text(settings_page(), "utf-8")
