"""What the commands share: one-line errors, exit statuses and a quiet start."""

import argparse
import atexit
import gc
import os
import sys
import warnings
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from embryo.errors import InputError
lazy from embryo.compiled.compiler import compilations

# Exit statuses.
FAILED = 1
BAD_INPUT = 2
INTERRUPTED = 130  # as after SIGINT
BROKEN_PIPE = 141  # as after SIGPIPE

# New objects between garbage collections. The libraries make a million lasting objects as they
# load, which the collector would visit again and again at its default threshold.
_COLLECTION_THRESHOLD = 200_000


def status_after(signal_number: int) -> int:
    """The exit status by which shells know that a signal ended a process."""
    return 128 + signal_number


class Parser(argparse.ArgumentParser):
    """Refuses bad arguments in one line, like any other bad input."""

    def __init__(self, **options: Any) -> None:
        super().__init__(formatter_class=argparse.RawDescriptionHelpFormatter, **options)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see --help)")


def run_command(
    parser: Parser, action: Callable[[argparse.Namespace], int], argv: Sequence[str] | None
) -> int:
    """Call `action` with the parsed arguments, and return the exit status.

    Warnings, and errors that a user can put right, become one line each on standard error.
    """

    def complain(message: object, *_: Any) -> None:
        print(f"{parser.prog}: {one_line(str(message))}", file=sys.stderr)

    _prepare_process()
    try:
        with warnings.catch_warnings():
            warnings.showwarning = complain  # type: ignore[assignment]
            return action(parser.parse_intermixed_args(argv))
    except InputError as error:
        complain(error)
    except OSError as error:
        complain(InputError(str(error.strerror), error.filename))
    except MemoryError:
        complain("out of memory: use a smaller picture or network, or fewer targets")
    except KeyboardInterrupt:
        return INTERRUPTED
    return BAD_INPUT


def _prepare_process() -> None:
    # The kernels bring their own threads; BLAS would start more as NumPy loads.
    for library in "OPENBLAS", "MKL", "OMP":
        os.environ[f"{library}_NUM_THREADS"] = "1"
    gc.set_threshold(_COLLECTION_THRESHOLD)
    atexit.register(gc.freeze)  # skips the garbage collection at exit
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")


def announce_compiling() -> None:
    """Have a line printed if kernels start to compile, to explain the wait."""
    compilations.announce = lambda: say("# compiling the kernels (first run only)")


def say(*fields: str) -> bool:
    """Print a line of fields. Return False if its reader has just gone, as `head` does."""
    try:
        print("\t".join(map(one_line, fields)), flush=True)
    except OSError:
        # Send the output to the null device, or later lines and the flush at exit would fail too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return False
    return True


def one_line(text: str) -> str:
    """Text with its line breaks and terminal controls spelt out."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
