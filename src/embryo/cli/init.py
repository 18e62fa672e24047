"""embryo-init: copies the example targets and experiments into a new folder."""

import argparse
import os
import shlex
import shutil
from collections.abc import Sequence
from importlib import resources
from pathlib import Path

from embryo.cli.command import Parser, run_command, say
from embryo.errors import InputError


def main(argv: Sequence[str] | None = None) -> int:
    description = "Make a folder with a commented experiment, example targets and more experiments."
    parser = Parser(prog="embryo-init", description=description)
    parser.add_argument("folder", type=Path, metavar="DIR", help="a new or empty folder")
    return run_command(parser, _init, argv)


def _init(args: argparse.Namespace) -> int:
    folder = args.folder
    # A namespace package has no single path, so find its folder through a subfolder.
    configs = Path(str(resources.files("embryo_examples") / "configs"))
    examples = configs.parent
    if os.path.exists(folder) and any(not file.name.startswith(".") for file in folder.iterdir()):
        raise InputError("the folder is not empty; name a new one", folder)
    unwanted = shutil.ignore_patterns("*.py", "__pycache__", "runs", "*.params*")
    shutil.copytree(
        examples, folder, ignore=unwanted, copy_function=shutil.copyfile, dirs_exist_ok=True
    )
    starter = (folder / "configs" / "swiss-cross" / "embryo.yaml").read_text()
    (folder / "embryo.yaml").write_text(starter.replace("../../", ""))
    command = f"embryo-optim -p {shlex.quote(str(folder))}"
    say(f"Edit {folder / 'embryo.yaml'} if you like, then run: {command}")
    return 0
