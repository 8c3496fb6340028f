"""The rows of a benchmark as a table, JSON or CSV."""

import csv
import io
import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from checks.model.phrases import printable
from checks.verdict.document import SCHEMA

Row = Mapping[str, Any]
_HEADINGS = {
    "operation": "operation",
    "size_mb": "MB",
    "median_ms": "median ms",
    "mean_ms": "mean ms",
    "stdev_ms": "stdev ms",
    "gb_per_s": "GB/s",
    "copy_gb_per_s": "copy GB/s",
    "method": "method",
    "ratio": "ratio",
    "compress_mean_ms": "compress ms",
    "compress_stdev_ms": "stdev",
    "compress_melem_per_s": "Melem/s",
    "decompress_mean_ms": "decompress ms",
    "decompress_stdev_ms": "stdev",
    "decompress_melem_per_s": "Melem/s",
    "error": "error",
}


def settings_line(row: Row) -> str:
    """What all the rows have in common."""
    shared = {key: value for key, value in row.items() if key not in _HEADINGS and value}
    return ", ".join(f"{key} {_shown(value)}" for key, value in shared.items())


def _table(about: Row, rows: Sequence[Row]) -> str:
    keys = [key for key in rows[0] if key in _HEADINGS]
    cells = [
        [_HEADINGS[key] for key in keys],
        *([_shown(row[key]) for key in keys] for row in rows),
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = [
        "  ".join([name.ljust(widths[0]), *map(str.rjust, numbers, widths[1:])])
        for name, *numbers in cells
    ]
    return printable("\n".join([settings_line(rows[0]), "", *lines, "", *about["notes"]])) + "\n"


def _shown(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if value >= 1000 else f"{value:.4g}"
    return "-" if value is None else f"{value:,}" if isinstance(value, int) else str(value)


def _json(about: Row, rows: Sequence[Row]) -> str:
    return json.dumps({"schema": SCHEMA, **about, "results": rows}, indent=2) + "\n"


def _csv(about: Row, rows: Sequence[Row]) -> str:
    output = io.StringIO()
    writer = csv.DictWriter(output, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return printable(output.getvalue())


BENCH_FORMATS: dict[str, Callable[[Row, Sequence[Row]], str]] = {
    "text": _table,
    "json": _json,
    "csv": _csv,
}
