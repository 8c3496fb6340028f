"""Line coverage of the job's traced C++, from the counts that a `--coverage` build writes."""

from __future__ import annotations

import json
import os
import subprocess
from pathlib import Path

from .job import CellJob

_SECONDS = 50


def counts_folder(job: CellJob) -> Path:
    """All the roles add to the same files there, each under its path at build time."""
    return Path(job.scratch, "gcov")


def native_lines(job: CellJob) -> dict[str, dict[int, bool]] | None:
    """Whether each line ran in any role. None when nothing was counted, or gcov cannot say."""
    traced = job.traced
    counts = sorted(counts_folder(job).rglob("*.gcda")) if traced and job.gcov_notes else []
    lines: dict[str, dict[int, bool]] = {}
    try:
        wanted = [str(file) for file in counts if _link_notes(job, file, traced)]
        if not wanted:
            return None
        command = ["gcov", "--json-format", "--stdout", *wanted]
        done = subprocess.run(command, capture_output=True, check=True, timeout=_SECONDS)
        for unit in map(json.loads, done.stdout.splitlines()):
            for file in unit["files"]:
                name = os.path.normpath(Path(unit["current_working_directory"], file["file"]))
                for path in (path for path in traced if name.endswith(f"/source/{path}")):
                    own = lines.setdefault(path, {})
                    for line in file["lines"]:
                        number = line["line_number"]
                        own[number] = own.get(number) or line["count"] > 0
    except (OSError, ValueError, LookupError, subprocess.SubprocessError):
        return None
    return lines


def _link_notes(job: CellJob, counts: Path, traced: list[str]) -> bool:
    """gcov needs the compiler's notes beside the counts. False for a unit with no traced file."""
    notes = Path(job.gcov_notes, counts.relative_to(counts_folder(job))).with_suffix(".gcno")
    content = notes.read_bytes() if notes.exists() else b""
    counts.with_suffix(".gcno").symlink_to(notes)
    return any(os.fsencode(Path(path).name) in content for path in traced)
