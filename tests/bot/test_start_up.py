import subprocess
import sys

ONLY_FOR_CELLS = {
    "checks.run.rig",
    "checks.verdict.judge",
    "checks.outcomes",
    "bot.model",
    "checks.coverage.measure",
    "elftools",
    "filelock",
    "cattrs",
}


def test_review_starts_without_what_only_cells_need():
    program = "import sys, bot.cli.review; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "checks.review.steps" in loaded and not ONLY_FOR_CELLS.intersection(loaded)
