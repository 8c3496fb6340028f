"""The `kvbot bench` commands."""

import argparse
import math
import os
import sys
import tempfile
from collections.abc import Iterable
from dataclasses import asdict, fields, replace
from functools import partial
from pathlib import Path
from typing import Any

from bot.cli.conventions import say, whole_number
from bot.process.sandboxing import require_sandbox
from bot.settings.local import read_local_settings
from checks.bench.push import PushBenchmark, PushOptions
from checks.bench.session import Session
from checks.change.diff import empty_change, open_change
from checks.config import MAX_SEED
from checks.host.machine import Host
from checks.model.cells import MAX_GPUS
from checks.model.errors import InputError
from checks.mxnet.versions import VERSIONS, release_of
from checks.render.bench import BENCH_FORMATS
from checks.review.request import configure
from checks.run.rig import TestRig

_TIMED_STEPS_SINCE = (1, 6)
_PLOT_SUFFIXES = (".png", ".svg", ".pdf")


def _positive(text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not 1e-15 < number < 1e15:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive number")
    return number


def _items(text: str) -> list[str]:
    if not (items := [item.strip() for item in text.split(",") if item.strip()]):
        raise argparse.ArgumentTypeError("the list is empty")
    return items


def _sizes(text: str) -> list[float]:
    return [_positive(item) for item in _items(text)]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exit status: 0 timed, 1 the code failed, 2 bad input, 3 the machine failed."
    commands = parser.add_subparsers(dest="benchmark", required=True, metavar="BENCHMARK")
    push = commands.add_parser("push", help="time push, pull and pushpull")
    add = push.add_argument
    add("--kvstore", default="local", metavar="TYPE", help="any store type, or p3 (default: local)")
    add(
        "--size",
        type=_sizes,
        nargs="+",
        action="extend",
        metavar="MB",
        help="the sizes of a key to time (default: 1,16)",
    )
    add("--keys", type=whole_number(1, 100_000), default=1, metavar="N", help="(default: 1)")
    add(
        "--devices",
        type=whole_number(1, 64),
        metavar="N",
        help="CPU contexts that push (default: 2, or 1 if distributed)",
    )
    add("--workers", type=whole_number(1, 64), metavar="N", help="if distributed (default: 2)")
    add("--servers", type=whole_number(1, 64), metavar="N", help="if distributed (default: 1)")
    add("--optimizer", choices=["sgd"], help="update the stored value on each push")
    _add_shared_options(push)

    compression = commands.add_parser("compression", help="time gradient compression")
    add = compression.add_argument
    add(
        "--method",
        type=_items,
        action="extend",
        metavar="LIST",
        help="built-in types, topk, randomk or module:name (default: the built-in types)",
    )
    add("--size", type=_positive, metavar="MB", help="of the random gradient (default: 16)")
    add("--seed", type=whole_number(0, MAX_SEED), default=1, metavar="N", help="(default: 1)")
    add("--grad-file", type=Path, metavar="FILE", help="a real gradient, as .npy of any shape")
    add(
        "--ratio",
        type=_positive,
        default=16,
        help="for sparsifiers: 100, or 0.01, sends a hundredth of the bytes (default: 16)",
    )
    add("--threshold", type=_positive, metavar="X", help="for built-in types (default: MXNet's)")
    _add_shared_options(compression)


def _add_shared_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--gpus",
        type=whole_number(0, MAX_GPUS),
        default=0,
        metavar="N",
        help="how many GPUs to use (default: 0, the CPU)",
    )
    warmup = whole_number(0, 10_000)
    add("--warmup", type=warmup, default=3, metavar="N", help="rounds to discard (default: 3)")
    add("--rounds", type=whole_number(1, 10_000), default=20, metavar="N", help="(default: 20)")
    add("--repo", type=Path, metavar="PATH", help="a clone of MXNet (default: the bot's own MXNet)")
    add("--head", "--rev", metavar="REV", help="the revision of --repo (default: HEAD)")
    add("--mxnet", choices=VERSIONS, help="the wheel (default: what fits --repo, or 1.9.1)")
    add("--format", choices=BENCH_FORMATS, default="text", help="(default: text)")
    add("--plot", type=Path, metavar="FILE", help=f"save a plot: {', '.join(_PLOT_SUFFIXES)}")


def _push(session: Session, options: argparse.Namespace, spare: Path) -> Iterable[Any]:
    names = (field.name for field in fields(PushOptions) if field.name != "sizes")
    chosen = PushOptions(**{name: getattr(options, name) for name in names})
    sizes = tuple(dict.fromkeys(size for listed in options.size or () for size in listed))
    return PushBenchmark(session, replace(chosen, sizes=sizes or chosen.sizes)).run()


def _compression(session: Session, options: argparse.Namespace, spare: Path) -> Iterable[Any]:
    # Imported late, like the plots: other commands should not pay for numpy.
    from checks.bench.compression import CompressionBenchmark, CompressionOptions

    names = ("size", "grad_file", "seed", "threshold", "gpus", "warmup", "rounds")
    chosen = CompressionOptions(
        methods=tuple(options.method or ()),
        ratio=max(options.ratio, 1 / options.ratio),
        **{name: getattr(options, name) for name in names},
    )
    return CompressionBenchmark(session, chosen, spare).run()


def run(options: argparse.Namespace) -> int:
    name = options.benchmark
    benchmark = _push if name == "push" else _compression
    _require_plot_path(options.plot)
    if options.head and not options.repo:
        raise InputError("--head names a revision of --repo. Give --repo too.")
    settings = read_local_settings()
    if not options.repo:
        # No repository's code is run.
        settings = replace(settings, allow_unsandboxed=True)
    host = Host(settings.cache_dir, partial(require_sandbox, settings), say)
    with tempfile.TemporaryDirectory(prefix="kvbot-bench-") as spare:
        head = options.head or "HEAD"
        change = (
            open_change(options.repo, head, head) if options.repo else empty_change(Path(spare))
        )
        scope = configure(change, settings.operator_config, wheel=options.mxnet)
        if options.repo and not scope.contains_mxnet:
            raise InputError(
                f"{options.repo} has no {scope.config.paths.package} at {head}. "
                "Point --repo at a clone of MXNet."
            )
        if name == "compression" and release_of(scope.library.wheel.number) < _TIMED_STEPS_SINCE:
            raise InputError(
                "Timing compression needs the profiler of MXNet 1.6 or later. "
                "Choose such a wheel with --mxnet."
            )
        with TestRig(scope, host) as rig:
            session, rows = Session(rig), []
            try:
                for row in benchmark(session, options, Path(spare)):
                    rows.append(asdict(row))
            finally:
                # What was measured before a failure or an interrupt is still worth having.
                if rows:
                    about = {"benchmark": name, **session.describe()}
                    sys.stdout.buffer.write(BENCH_FORMATS[options.format](about, rows).encode())
                    sys.stdout.flush()
    if options.plot:
        _save_plot(rows, options.plot)
        say(f"Saved {options.plot}")
    return 0


def _require_plot_path(path: Path | None) -> None:
    if path and path.suffix.lower() not in _PLOT_SUFFIXES:
        raise InputError(f"--plot {path}: the name must end in one of {', '.join(_PLOT_SUFFIXES)}.")
    if path and (path.is_dir() or not (path.parent.is_dir() and os.access(path.parent, os.W_OK))):
        raise InputError(f"--plot {path}: no file can be written there.")


def _save_plot(rows: list[dict[str, Any]], path: Path) -> None:
    from checks.render.plots import save_plot

    try:
        save_plot(rows, path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
