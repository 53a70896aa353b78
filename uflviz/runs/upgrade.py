"""Turn a run that an earlier release saved into one of today's format.

This is the only code that knows of earlier formats. A setting that is newer than a file gets the
value here with which training does what it did then, so its default is free to be the best one.
"""

from typing import Any

from uflviz.arrays import Array, Weights

Json = dict[str, Any]

# For each experiment, the settings that format 1 may lack, and the values that it trained with.
_FORMAT_1_SETTINGS: dict[str, Json] = {
    "stacked-autoencoder": {"adversarial": 0.0},
}


def upgrade(description: Json, stored: Weights) -> tuple[Json, Weights]:
    """Return a saved run's description and arrays as today's format has them."""
    arrays = dict(stored)
    if description["format_version"] == 1:
        _from_format_1(description, arrays)
    return description, arrays


def _from_format_1(description: Json, arrays: dict[str, Array]) -> None:
    newer = _FORMAT_1_SETTINGS.get(description["experiment"], {})
    states = [state for path in description["paths"] for state in path["snapshots"]]
    for holder in (description, *states):
        holder["settings"] = newer | holder["settings"]
    for state in states:
        state["optimiser_state"] = state.pop("carry")
    description["options"] = {name: description.pop(name) for name in ("as_is", "variable")}
    given, file = description.pop("given"), description.pop("given_file")
    below = states[0]["weights"][:-1] if states else []
    description["start"] = given and {"stages": [*below, given], "file": file, "remark": ""}
