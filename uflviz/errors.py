"""The exceptions that uflviz raises on purpose. Each message is written for the user."""


class UflvizError(Exception):
    """The base of all errors that uflviz raises on purpose."""


class InputError(UflvizError, ValueError):
    """A setting, file or argument that cannot be used. The command line exits with 2."""


class DataMissing(InputError):
    """A saved run's data has moved or changed. `Run.relocate` takes its new place."""


class TrainingError(UflvizError):
    """Training began and failed. The command line exits with 1."""


class Cancelled(UflvizError):
    """The user stopped a job before its end."""


def plain_message(error: BaseException) -> str:
    """Return one message for the user, whatever went wrong."""
    if isinstance(error, UflvizError):
        return str(error)
    if isinstance(error, MemoryError):
        return "The memory ran out. Use fewer examples, fewer units or smaller patches."
    return f"{type(error).__name__}: {error}"
