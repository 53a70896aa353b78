"""The folder that `uflviz train` fills."""

import json
import tempfile
from pathlib import Path

from uflviz.errors import InputError
from uflviz.runs.files import replacing
from uflviz.runs.run import Run

FILES = ("run.npz", "weights.jpg", "metrics.csv", "summary.json")


def claim_folder(folder: Path, force: bool) -> None:
    """Find out, before any work and without leaving a trace, whether the files can be written."""
    try:
        present = [name for name in FILES if (folder / name).exists()]
        nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise InputError(f"Cannot write to the folder {folder}: {error.strerror}.") from error
    if present and not force:
        raise InputError(
            f"{folder} already holds {', '.join(present)}. "
            "Choose another folder, or add --force to replace them."
        )


def write_outputs(run: Run, folder: Path) -> dict[str, float]:
    """Write the four files, the run itself first, and give the results."""
    folder.mkdir(parents=True, exist_ok=True)
    run.save(folder / "run.npz")
    run.export(folder / "weights.jpg")
    run.export(folder / "metrics.csv")
    results = run.results()
    summary = {
        "experiment": run.experiment.name,
        "preset": run.preset,
        "seed": run.seed,
        "data": run.layout.description,
        "settings": {setting.name: run.settings[setting] for setting in run.settings.in_use()},
        "seconds": run.state.seconds,
        "stop_reason": run.stop_reason,
        "results": results,
    }
    with replacing(folder / "summary.json") as file:
        file.write(json.dumps(summary, indent=2, ensure_ascii=False).encode() + b"\n")
    return results
