"""Refusing the user's files and arrays, with a message that names the fault."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from math import prod
from typing import Any

import numpy as np

from uflviz import progress
from uflviz.arrays import Array
from uflviz.blocks import map_blocks
from uflviz.errors import InputError, UflvizError
from uflviz.memory import require_memory


@contextmanager
def reading(name: str, kind: str) -> Iterator[None]:
    """Turn errors into InputError. Decoders raise nearly every type at a damaged file."""
    try:
        yield
    except (UflvizError, progress.Restart, ImportError):
        raise
    except MemoryError:
        raise InputError(f"{name} does not fit in the memory that is free.") from None
    except (PermissionError, FileNotFoundError) as error:
        raise InputError(f"{name} cannot be read: {error.strerror}.") from None
    except Exception as error:
        raise InputError(
            f"{name} is cut short or damaged, or is not {kind}. Copy or save it again."
        ) from error


def require_room(name: str, size: float) -> None:
    """Refuse a file that would take `size` bytes, if they do not fit in memory."""
    require_memory(size, f"Reading {name}", "Save a part of it, or a .npy, which is read in place.")


def require_unmasked(values: Any, name: str) -> None:
    """Refuse a masked array that hides values, because NumPy's conversions would reveal them."""
    for item in values if isinstance(values, list | tuple) else (values,):
        if isinstance(item, np.ndarray) and hasattr(item, "mask") and item.mask.any():
            raise InputError(f"{name} has masked values. Remove them, or use .filled(value).")


def any_array(values: Any) -> Array:
    """Return the values as an array. A list's items stay objects, even None or uneven rows."""
    return np.asarray(values, object if isinstance(values, list | tuple) else None)


def real_array(values: Any, name: str) -> Array:
    """Return the values as an array of real numbers, or raise InputError."""
    require_unmasked(values, name)
    if hasattr(values, "toarray"):  # one of SciPy's sparse matrices
        require_room(name, prod(values.shape) * values.dtype.itemsize)
        values = values.toarray()
    try:
        array: Array = np.asarray(values)
    except ValueError:
        raise InputError(f"{name} has rows of different lengths. Cut them to one length.") from None
    if array.dtype == object and array.ndim:  # as from a DataFrame whose columns differ in type
        with suppress(TypeError, ValueError, OverflowError):
            array = array.astype(float)
    if array.dtype.kind == "c":
        raise InputError(f"{name} holds complex numbers. Keep their real part or their magnitude.")
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} must hold numbers, and holds text, gaps or other objects.")
    return array


def checked_range(values: Array, name: str) -> tuple[float, float]:
    """Return the least and the greatest value. Refuse NaN and infinity."""
    parts = [values[block] for block in progress.blocks(len(values), prod(values.shape[1:]))]
    ends = np.array([*map_blocks(lambda part: (part.min(), part.max()), parts)], np.float64)
    if not np.isfinite(ends).all():
        raise InputError(f"{name} holds NaN or infinite values. Replace or remove them.")
    if np.abs(ends).max() > np.finfo(np.float32).max:
        raise InputError(f"{name} holds values beyond 1e38. Replace or rescale them.")
    return float(ends.min()), float(ends.max())
