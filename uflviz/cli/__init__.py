"""The command line's entry point. It imports little, so that Ctrl-C is answered at once."""

import io
import sys
from collections.abc import Sequence
from contextlib import nullcontext

from uflviz.cli.terminal import INTERRUPTED, abrupt_interrupts, discard_output
from uflviz.errors import Cancelled, InputError, UflvizError, plain_message
from uflviz.process import importing_for_good


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. Without `argv`, the process is uflviz's own."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="namereplace")  # a pipe on Windows has no Greek letters
    try:
        with abrupt_interrupts(), importing_for_good() if argv is None else nullcontext():
            from uflviz.cli.arguments import parse

            arguments = parse(sys.argv[1:] if argv is None else argv)
        status = int(arguments.command(arguments))
        print(end="", flush=True)
        return status
    except (KeyboardInterrupt, Cancelled):
        return INTERRUPTED
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        discard_output()
        return 1
    except (UflvizError, MemoryError, OSError) as error:
        print(f"uflviz: {plain_message(error)}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
