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

FAILED, BAD_INPUT, INTERRUPTED, BROKEN_PIPE = 1, 2, 130, 141


class Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(formatter_class=argparse.RawDescriptionHelpFormatter, **options)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see --help)")


def run_command(
    parser: Parser, action: Callable[[argparse.Namespace], int], argv: Sequence[str] | None
) -> int:
    def complain(message: object, *_: Any) -> None:
        print(f"{parser.prog}: {one_line(str(message))}", file=sys.stderr)

    # The kernels bring their own threads; BLAS would start more as NumPy loads.
    for library in "OPENBLAS", "MKL", "OMP":
        os.environ[f"{library}_NUM_THREADS"] = "1"
    # The libraries make a million lasting objects, which the collector would visit again and again.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")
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


def announce_compiling() -> None:
    from embryo.compiled.compiler import compilations

    compilations.announce = lambda: say("# compiling the kernels (first run only)")


def say(*fields: str) -> bool:
    """Print a line of fields. Return False if its reader has just gone, as `head` does."""
    try:
        print("\t".join(map(one_line, fields)), flush=True)
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return False
    return True


def one_line(text: str) -> str:
    """Text with its line breaks and terminal controls spelt out."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
