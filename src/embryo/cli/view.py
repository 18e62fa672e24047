"""embryo-view"""

import argparse
from collections.abc import Sequence
from pathlib import Path

from embryo.cli.command import Parser, one_line, run_command
from embryo.errors import InputError

_EXAMPLES = """examples:
  embryo-view runs/flag --export flag.png
  embryo-view runs/flag --export repair.gif --noise 1
  embryo-view -c experiment/ -e embryo.conf -p best.params --export flag.pgm
"""


def main(argv: Sequence[str] | None = None) -> int:
    parser = Parser(
        prog="embryo-view", description="Replay a genome.", epilog=_EXAMPLES, add_help=False
    )
    add = parser.add_argument
    add("run", nargs="?", type=Path, metavar="RUN", help="a run folder, or a params file")
    add("--help", action="help", help="show this help and exit")
    add("--export", type=Path, metavar="FILE", help="write a .png, .gif, .pgm, .ppm or .npy")
    add("--steps", type=int, metavar="N", help="steps in all (default: until it has settled)")
    add("--noise", type=float, metavar="SIGMA", help="add Gaussian noise to all values, once")
    add("--noise-at", type=int, metavar="STEP", help="when (default: once it has settled)")
    add("--seed", type=int, default=0, help="the noise's seed (default: 0)")
    add("--target", type=int, default=0, metavar="J", help="whose signal to give, counted from 0")
    add("--scale", type=int, metavar="K", help="pixels to a cell's side, in a .png or .gif")
    add("-w", dest="width", type=int, metavar="W", help="grow at this width")
    add("-h", dest="height", type=int, metavar="H", help="grow at this height")
    add("-c", dest="folder", type=Path, default=Path(), help="the folder of -e, -p and -t")
    add("-e", dest="experiment", metavar="FILE", help="settings for params without a trailer")
    add("-p", dest="params", metavar="FILE", help="a params file, in place of RUN")
    add("-t", dest="picture", metavar="FILE", help="print the error against this picture")
    return run_command(parser, _view, argv)


def _view(args: argparse.Namespace) -> int:
    if bool(args.run) == bool(args.params):
        raise InputError("name either a run folder or, with -p, a params file (see --help)")
    if not args.export:
        raise InputError("there is no window yet: add --export FILE, such as --export growth.gif")

    import numpy as np

    from embryo.cellular.fitness import colour_error
    from embryo.formats.pictures import read_picture
    from embryo.pixels import as_colours
    from embryo.runs.loading import load
    from embryo.view.export import export

    embryo = load(
        args.folder / (args.run or args.params),
        width=args.width,
        height=args.height,
        experiment=args.experiment and args.folder / args.experiment,
    )
    embryo.target = args.target
    target = read_picture(args.folder / args.picture) if args.picture else None
    if target is not None and target.shape[:2] != (embryo.height, embryo.width):
        sizes = f"{target.shape[1]}x{target.shape[0]}, the embryo {embryo.width}x{embryo.height}"
        raise InputError(f"the picture is {sizes}", args.folder / args.picture)
    export(
        embryo,
        args.export,
        steps=args.steps,
        noise=args.noise,
        noise_at=args.noise_at,
        scale=args.scale,
        seed=args.seed,
    )
    report = (
        f"{args.export}: {embryo.steps} steps, {'settled' if embryo.settled else 'not settled'}"
    )
    if target is not None:
        pair = np.broadcast_arrays(as_colours(target), as_colours(embryo.picture()))
        report += f", error {colour_error(*pair):.6g}"
    print(one_line(report))
    return 0
