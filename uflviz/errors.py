"""The exceptions that uflviz raises on purpose. Each message is written for the user."""


class UflvizError(Exception):
    """Base of the errors below."""


class InputError(UflvizError, ValueError):
    """A setting, file or argument that cannot be used. The command line exits with 2."""


class TrainingError(UflvizError):
    """Training began and failed. The command line exits with 1."""


class Cancelled(UflvizError):
    """The user stopped a job before its end."""
