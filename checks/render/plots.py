"""The rows of a benchmark as a picture."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from checks.render.bench import Row, settings_line


def save_plot(rows: Sequence[Row], path: Path) -> None:
    figure = Figure(figsize=(10, 4), layout="constrained")
    figure.suptitle(settings_line(rows[0]), parse_math=False)
    (_compression if "method" in rows[0] else _push)(figure, rows)
    figure.savefig(path, dpi=120)


def _push(figure: Figure, rows: Sequence[Row]) -> None:
    time, speed = figure.subplots(1, 2)
    sizes = sorted({row["size_mb"] for row in rows})
    for operation, marker in zip(dict.fromkeys(r["operation"] for r in rows), "os^", strict=False):
        own = sorted((r for r in rows if r["operation"] == operation), key=lambda r: r["size_mb"])
        at = [row["size_mb"] for row in own]
        time.plot(at, [row["median_ms"] for row in own], marker=marker, label=operation)
        speed.plot(at, [row["gb_per_s"] for row in own], marker=marker, label=operation)
    copies = {row["size_mb"]: row["copy_gb_per_s"] for row in rows}
    speed.plot(sizes, [copies[size] for size in sizes], "kx--", label="memory copy")
    time.set(yscale="log", ylabel="median time (ms)")
    speed.set(ylabel="GB/s", ylim=(0, None))
    for axes in (time, speed):
        axes.set(xscale="log", xlabel="size of a key (MB)")
        axes.set_xticks(sizes, [f"{size:g}" for size in sizes])
        axes.set_xticks([], minor=True)
        axes.legend()


def _compression(figure: Figure, rows: Sequence[Row]) -> None:
    time, ratio, error = figure.subplots(1, 3, sharey=True, width_ratios=(2, 1, 1))
    for step, offset, hatch in (("compress", -0.2, ""), ("decompress", 0.2, "//")):
        time.barh(
            [index + offset for index in range(len(rows))],
            [row[f"{step}_mean_ms"] for row in rows],
            0.4,
            xerr=[row[f"{step}_stdev_ms"] or 0 for row in rows],
            hatch=hatch,
            label=step,
        )
    time.set_yticks(range(len(rows)), [row["method"] for row in rows], parse_math=False)
    time.set(xlabel="mean time (ms)", xlim=(0, None))
    time.invert_yaxis()
    time.legend()
    _bars(ratio, rows, "ratio", "achieved ratio")
    _bars(error, rows, "error", "relative error")


def _bars(axes: Axes, rows: Sequence[Row], key: str, label: str) -> None:
    axes.barh(range(len(rows)), [row[key] or 0 for row in rows], 0.6, color="grey")
    axes.set_xlabel(label)
