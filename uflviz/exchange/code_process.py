"""A function of the user's, in a process of its own: Python, or GNU Octave for a .m file.

The arguments go into the file `request`, and a byte on the process's input starts the call. The
process writes the file `reply`, and then prints a marker. All else that it prints is dropped.
"""

import linecache
import os
import pickle
import queue
import re
import secrets
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from uflviz import progress
from uflviz.arrays import Array
from uflviz.errors import InputError, UflvizError

LOADING_SECONDS = 30.0
_MOST_PRINTED = 1 << 20  # bytes in one call
_LONGEST_MESSAGE = 600
_OCTAVE_COMMENT = re.compile(r"(?ms)^\s*%\{\s*$.*?^\s*%\}\s*$|[%#][^\n]*")
_OCTAVE_FUNCTION = re.compile(r"(?m)^[ \t]*function\b[^=(]*=[\s.]*(\w+)\s*\(([^)]*)\)")
_COPY = "your_function"  # the name under which Octave gets a file whose own name would not do

# It is run in the file's folder, so the helper files beside it are found.
_OCTAVE_RUNNER = """
crash_dumps_octave_core(false);
[file, name, exchange, marker] = argv(){end-3:end};
[~, stem] = fileparts(file);
addpath(exchange);
copy = fullfile(exchange, [name ".m"]);
held = struct(); loaded = false;
do
  reply = struct();
  try
    if loaded
      for [value, key] = load("-mat", fullfile(exchange, "request"))
        held.(key) = value;
      end
      [cost, gradient] = feval(name, struct2cell(held){:});
      for [value, key] = struct("cost", {cost}, "gradient", {gradient})
        if isnumeric(value) reply.(key) = full(double(value)); else reply.(key) = class(value); end
      end
    else
      __parse_file__(file);  % since `source` does not say where a syntax error is
      if !(strcmp(name, stem) || isfile(copy)) feval(@() source(file)); end
      reply.found = double(any(exist(name) == [2, 103]));
    end
  catch problem
    reply = struct("error", problem.message, "file", "", "line", 0);
    for frame = flipud(problem.stack(:))'
      if strcmp(frame.file, copy) frame.file = file; end
      if strcmp(fileparts(frame.file), fileparts(file)) && frame.line > 0
        reply.file = frame.file; reply.line = frame.line;
      end
    end
  end
  loaded = true;
  save("-v6", fullfile(exchange, "reply"), "-struct", "reply");
  fputs(stdout, marker); fflush(stdout);
until isempty(fread(stdin, 1))
"""


class CodeFailed(UflvizError):
    """The user's function gave no usable answer. The command line exits with 1."""


class CodeProcess:
    """Calls one function of a file. `close` ends the process, whatever it is doing."""

    def __init__(self, file: Path, function: str) -> None:
        self.file, self.function, self.is_octave = file, function, file.suffix == ".m"
        program = [_octave()] if self.is_octave else [sys.executable, "-B", "-P", "-u"]
        self._folder = tempfile.TemporaryDirectory(prefix="uflviz-", ignore_cleanup_errors=True)
        self._exchange, self._marker = Path(self._folder.name), secrets.token_hex(16)
        runner = Path(__file__).with_name("python_runner.py")
        if self.is_octave:
            (runner := self._exchange / "uflviz_runner.m").write_text(_OCTAVE_RUNNER)
            source = file.read_bytes()
            if file.stem != function == octave_functions(source)[1]:
                (self._exchange / f"{(function := _COPY)}.m").write_bytes(source)
            program += ["--norc", "--quiet", "--no-history", "--no-window-system"]
        self._process = subprocess.Popen(
            [*program, runner, file, function, self._exchange, self._marker],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            bufsize=0,
            cwd=file.parent,
            # Idle BLAS threads would spin while we compute, and `show` would wait for a click.
            env={"OMP_NUM_THREADS": "1", **os.environ, "MPLBACKEND": "agg"},
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self._sent: Mapping[str, Any] = {}
        self.is_ready = False  # whether it has answered its last call, if only with an error
        self._events: queue.SimpleQueue[str] = queue.SimpleQueue()
        self._reader = threading.Thread(target=self._read, name="uflviz-code", daemon=True)
        self._reader.start()

    def call(self, arguments: Mapping[str, Any], seconds: float) -> tuple[float, Array]:
        """Return the function's cost and gradient. The arguments are in its own order."""
        if not self._sent:
            hint = "Put any script in it behind a test of __name__." * (not self.is_octave)
            if not self._reply(f"Loading {self.file.name}", LOADING_SECONDS, hint)["found"]:
                raise InputError(f"{self.file.name} has no function {self.function}.")
        # The process keeps the last arguments, so the examples are sent only once.
        changed = {name: x for name, x in arguments.items() if x is not self._sent.get(name)}
        self._sent = arguments
        if self.is_octave:
            from scipy.io import savemat

            request = self._exchange / "request"
            savemat(request, _for_octave(changed), appendmat=False, oned_as="column")
        else:
            (self._exchange / "request").write_bytes(pickle.dumps(changed))
        with suppress(OSError):  # if the process has ended, the reply says so
            assert self._process.stdin
            self._process.stdin.write(b"\n")
        reply = self._reply(f"{self.function}()", seconds, "Look for a loop that never ends.")
        if "cost" not in reply:
            raise CodeFailed(
                f"{self.function}() must return two things: the cost and the gradient."
            )
        cost, gradient = (self._real(reply[name], name) for name in ("cost", "gradient"))
        if cost.size != 1:
            raise CodeFailed(f"The cost must be one number, but it has shape {cost.shape}.")
        return float(cost.item()), gradient

    def close(self) -> None:
        with suppress(psutil.Error):
            for child in psutil.Process(self._process.pid).children(recursive=True):
                child.kill()
        self._process.kill()
        self._reader.join(1)
        self._process.__exit__(None, None, None)  # closes the pipes, and waits
        self._folder.cleanup()

    def _real(self, value: Any, name: str) -> Array:
        if isinstance(value, str):
            raise CodeFailed(f"The {name} must consist of numbers, but its type is {value}.")
        if np.iscomplexobj(value):
            raise CodeFailed(f"The {name} is complex. Look for a log or root of a negative number.")
        return np.asarray(value, np.float64)

    def _read(self) -> None:
        """Report each marker, a flood of printing, and the end of the process."""
        assert self._process.stdout
        printed, tail, marker = 0, b"", self._marker.encode()
        with suppress(OSError, ValueError):  # the pipe has been closed
            while printed <= _MOST_PRINTED and (piece := self._process.stdout.read(1 << 16)):
                printed, tail = printed + len(piece), tail[-len(marker) :] + piece
                if marker in tail:
                    printed, tail = 0, b""
                    self._events.put("replied")
        self._events.put("flooded" if printed > _MOST_PRINTED else "ended")

    def _reply(self, doing: str, seconds: float, hint: str) -> dict[str, Any]:
        """Wait for the next reply and return it, or raise CodeFailed with what went wrong."""
        event, end, self.is_ready = "", time.monotonic() + seconds, False
        while not event:
            progress.check()
            if time.monotonic() > end:
                raise CodeFailed(f"{doing} did not finish in {seconds:g} seconds. {hint}".strip())
            with suppress(queue.Empty):
                event = self._events.get(timeout=0.05)
        if event == "flooded":
            hint = "Look for a missing semicolon." if self.is_octave else "Remove the printing."
            raise CodeFailed(f"{doing} printed more than a megabyte, and was stopped. {hint}")
        if event == "ended":
            raise CodeFailed(f"{doing} ended its process, by a crash or an exit.")
        self.is_ready = bool(self._sent)
        reply: dict[str, Any]
        if self.is_octave:
            from scipy.io import loadmat

            reply = loadmat(self._exchange / "reply", appendmat=False, squeeze_me=True)
        else:
            reply = pickle.loads((self._exchange / "reply").read_bytes())
        if "error" in reply:
            file = Path(reply["file"]) if reply["line"] else self.file
            raise failure_at(file, int(reply["line"] or 0), str(reply["error"]))
        return reply


def failure_at(file: Path, line: int, message: str) -> CodeFailed:
    """Return the error for the user's line, which it quotes. Line 0 means that none is known."""
    message = message.strip()[:_LONGEST_MESSAGE]
    if not line:
        return CodeFailed(f"{file.name}: {message}")
    linecache.checkcache(str(file))
    quoted = linecache.getline(str(file), line).strip()[:_LONGEST_MESSAGE]
    return CodeFailed(f"{file.name}, line {line}: {message}\n    {quoted}".strip())


def octave_functions(source: bytes) -> tuple[dict[str, range], str]:
    """Return how many arguments each function can take, and the main one's name, if it has one.

    A file has a main function if it begins with it. Otherwise it is a script.
    """
    code = _OCTAVE_COMMENT.sub("", source.decode("utf-8-sig", "replace")).lstrip()
    found = {name: range(listed.count(",") + 2) for name, listed in _OCTAVE_FUNCTION.findall(code)}
    first = _OCTAVE_FUNCTION.match(code)
    return found, first[1] if first else ""


def _octave() -> str:
    if program := shutil.which("octave-cli") or shutil.which("octave"):
        return program
    raise InputError(
        "A .m file needs GNU Octave, which was not found on the PATH. Install it with `sudo apt "
        "install octave`, with `brew install octave`, or from octave.org."
    )


def _for_octave(value: Any) -> Any:
    """Return a dict as a struct, a list as a cell array, and every number as a double."""
    if isinstance(value, dict):
        return {name: _for_octave(field) for name, field in value.items()}
    if isinstance(value, list):
        return np.array([float(cell) for cell in value], object)
    return np.asarray(value, np.float64)
