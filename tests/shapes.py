"""Small labelled data sets whose examples are not grey squares."""

import numpy as np

# The usual font lacks Ⓐ, Ⓑ and の. Another that comes with matplotlib has them, on any machine.
CLASSES = np.array(["Ⓐ の", "ياسمين", "$x$ <b>"])
FEATURES = [
    "の Ⓑ",
    "حمض",
    "$^$ <i>ash",
    "proline in milligrams for each litre of wine",
    "hue",
    "pH",
]
WAVELENGTHS = np.linspace(400.5, 700.5, 31)
SHAPES = {"signal": (31,), "record": (6,), "oblong": (4, 11), "five channels": (6, 6, 5)}


def write_examples(folder, kind, count=90):
    """Write examples of a kind in SHAPES to a file in the folder, and return its path."""
    rng, shape = np.random.default_rng(0), SHAPES[kind]
    y = np.arange(count) % len(CLASSES)
    x = 0.7 * rng.random((len(CLASSES), *shape))[y] + 0.3 * rng.random((count, *shape))
    if len(shape) > 1:
        np.savez(path := folder / "pictures.npz", x_train=x, y_train=CLASSES[y])
        return path
    rows = [[*(FEATURES if kind == "record" else WAVELENGTHS), "label"]]
    rows += [[*values, label] for values, label in zip(x.round(5), CLASSES[y], strict=True)]
    lines = "\n".join(",".join(map(str, row)) for row in rows)
    (path := folder / f"{kind}.csv").write_text(lines, "utf-8")
    return path
