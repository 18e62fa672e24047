"""embryo-view: replays a genome in a window, exports it, or measures how well it repairs."""

import argparse
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from embryo.cli.command import Parser, announce_compiling, one_line, run_command
from embryo.errors import InputError, short_repr
from embryo.viewer.display import NO_DISPLAY, has_display
lazy from embryo.formats.embryo_yaml import parse_assignment
lazy from embryo.formats.run_files import check_output
lazy from embryo.runs.loading import Follower, compare_with, inputs_of, load_organism, scene_of
lazy from embryo.runs.record import Record
lazy from embryo.viewer.export import export
lazy from embryo.viewer.plots import check_name, draw_robustness
lazy from embryo.viewer.scene import Scene
lazy from embryo.viewer.window import Window

_EXAMPLES = """examples:
  embryo-view runs/flag
  embryo-view runs/flag --export repair.gif --noise 1
  embryo-view runs/flag --export figure.png --strip 0,20,40,80
  embryo-view runs/flag --set noise=0.01 --set update_rate=0.5
  embryo-view runs/flag --robustness
  embryo-view -c experiment/ -e embryo.conf -p best.params -t flag.pgm

In the window, ? lists the keys.
"""
_FOR_EXPORTS = "steps", "noise", "noise_at", "scale", "strip"
_REPLAY_SETTINGS = "noise", "update_rate"
_POLL_SECONDS = 0.1  # while --follow waits for a first genome


def main(argv: Sequence[str] | None = None) -> int:
    parser = Parser(
        prog="embryo-view",
        description="Replay a genome.",
        epilog=_EXAMPLES,
        add_help=False,  # -h is the height
    )
    add = parser.add_argument
    add("run", nargs="?", type=Path, metavar="RUN", help="a run folder, or a params file")
    add("--help", action="help", help="show this help and exit")
    formats = "png, gif, mp4, svg, pdf, pgm, ppm, npy or npz"
    add("--export", type=Path, metavar="FILE", help=f"in place of the window, write a {formats}")
    add("--steps", type=int, metavar="N", help="steps in all (default: until it has settled)")
    add("--strip", metavar="N,N,...", help="put these steps side by side in the .png")
    add("--noise", type=float, metavar="SIGMA", help="add Gaussian noise to all values, once")
    add("--noise-at", type=int, metavar="STEP", help="when (default: once it has settled)")
    replayed = "replay under this noise or update_rate, in every step"
    add("--set", action="append", default=[], metavar="KEY=VALUE", help=replayed)
    add("--seed", type=int, default=0, help="the seed of all noise (default: 0)")
    add("--target", type=int, default=0, metavar="J", help="whose signal to give, counted from 0")
    add("--scale", type=int, metavar="K", help="exported pixels to one of the picture's")
    add(
        "--outlines",
        action=argparse.BooleanOptionalAction,
        help="mark cells, or stem cells and events",
    )
    add("--robustness", action="store_true", help="sweep noise, wipes and update rates")
    add("--trials", type=int, metavar="N", help="of each dose of --robustness, for each target")
    add("--follow", action="store_true", help="show the best genome of a search that is running")
    add("-w", dest="width", type=int, metavar="W", help="grow at this width")
    add("-h", dest="height", type=int, metavar="H", help="grow at this height")
    add("-c", dest="folder", type=Path, default=Path(), help="the folder of -e, -p, -s and -t")
    add("-e", dest="experiment", metavar="FILE", help="settings for params without a trailer")
    add("-p", dest="params", metavar="FILE", help="a params file, in place of RUN")
    add("-s", dest="structure", metavar="FILE", help="the structure genome of a variable grid")
    add("-t", dest="picture", metavar="FILE", help="show the error against this picture")
    return run_command(parser, _view, argv)


def _check_flags(args: argparse.Namespace) -> None:
    if bool(args.run) == bool(args.params):
        raise InputError("name either a run folder or, with -p, a params file (see --help)")
    if args.set and (args.follow or args.robustness):
        raise InputError("--set does not go with --follow or --robustness")
    exporting = args.export and not args.robustness
    for key in _FOR_EXPORTS:
        if getattr(args, key) is not None and not exporting:
            flag = "--" + key.replace("_", "-")
            raise InputError(f"{flag} goes with --export, and without --robustness")


def _view(args: argparse.Namespace) -> int:
    _check_flags(args)
    source = args.folder / (args.run or args.params)
    if args.follow:
        return _follow(source)
    if args.export:
        check_output(args.export)

    if sys.stdout.isatty():
        announce_compiling()
    structure = args.structure and args.folder / args.structure
    experiment = args.experiment and args.folder / args.experiment
    options = {"width": args.width, "height": args.height, "structure": structure}
    organism = load_organism(source, experiment, **options, **_replay_settings(args.set))
    scene = scene_of(organism, inputs_of(source, experiment))
    scene.reseed(args.seed)
    if args.robustness:
        folder = source if source.is_dir() else Path()
        return _measure_robustness(scene, args, folder / "robustness.png")
    if args.target:
        scene.choose(args.target)
    if args.picture:
        compare_with(scene, args.folder / args.picture)
    if args.outlines is not None:
        scene.outlines = args.outlines
    if args.export:
        return _export(scene, args)

    Window(scene, one_line(f"embryo: {source}")).run()
    return 0


def _replay_settings(assignments: list[str]) -> dict[str, object]:
    settings = {}
    for assignment in assignments:
        for key, entry in parse_assignment(assignment).items():
            if key not in _REPLAY_SETTINGS:
                raise InputError(
                    f"--set takes {' and '.join(_REPLAY_SETTINGS)}, not {short_repr(key)}"
                )
            if entry.value is None:
                raise InputError(f"{key} has no value", entry.where)
            settings[key] = entry.value
    return settings


def _export(scene: Scene, args: argparse.Namespace) -> int:
    options = {key: getattr(args, key) for key in (*_FOR_EXPORTS, "seed")}
    options["strip"] = (args.strip or "").replace(",", " ").split()
    export(scene, args.export, **options)
    measurements = scene.measurements(scene.picture())
    errors = [f"{name} {value:.6g}" for name, value in measurements.items() if "error" in name]
    status = ", ".join([scene.status(), *errors])
    print(one_line(f"{args.export}: {status}"))
    return 0


def _measure_robustness(scene: Scene, args: argparse.Namespace, default_plot: Path) -> int:
    path = check_name(args.export or default_plot)
    sweep = scene.robustness(args.trials, args.seed)
    print(f"# {sweep.trials} trials of each dose; a wipe's error is that of the intact part")
    print("damage\tlevel\trecovered\tmedian steps\terror")
    kinds = {
        "noise": sweep.noise,
        "wipe": sweep.wipes,
        "step noise": sweep.step_noise,
        "update rate": sweep.update_rates,
    }
    for name, doses in kinds.items():
        for dose in doses:
            print(f"{name}\t{dose.level:g}\t{dose.share:.0%}\t{dose.steps:g}\t{dose.error:.2g}")
    draw_robustness(sweep, path)
    print(one_line(f"# plot: {path}"))
    return 0


def _follow(folder: Path) -> int:
    if not Record(folder).exists:
        raise InputError("--follow needs a run folder", folder)
    if not has_display():
        raise InputError(NO_DISPLAY)
    follower = Follower(folder)
    while not (scene := follower()):
        time.sleep(_POLL_SECONDS)
    Window(scene, one_line(f"embryo: the best of {folder}"), follower).run()
    return 0


if __name__ == "__main__":
    sys.exit(main())
