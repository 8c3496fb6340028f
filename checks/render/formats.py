"""The formats of `kvbot review` and `kvbot coverage`."""

from collections.abc import Callable

from checks.model.behaviours import CoverageMap
from checks.render.coverage import map_markdown
from checks.render.junit import render_junit
from checks.render.line_coverage import render_cobertura, render_lcov
from checks.render.machine import render_actions, render_json, render_map_json, render_sarif
from checks.render.markdown import render_markdown
from checks.render.text import render_map, render_text
from checks.verdict.report import Report

FORMATS: dict[str, Callable[[Report], str]] = {
    "text": render_text,
    "json": render_json,
    "markdown": render_markdown,
    "sarif": render_sarif,
    "junit": render_junit,
    "github": render_actions,
    "lcov": render_lcov,
    "cobertura": render_cobertura,
}
# Each takes the commit and its map.
MAP_FORMATS: dict[str, Callable[[str, CoverageMap], str]] = {
    "text": lambda commit, coverage: render_map(coverage),
    "json": render_map_json,
    "markdown": lambda commit, coverage: f"{map_markdown(coverage)}\n",
}
