"""The formats of `kvbot review`."""

from collections.abc import Callable

from checks.model import Report
from checks.render.junit import render_junit
from checks.render.machine import render_actions, render_json, render_sarif
from checks.render.markdown import render_markdown
from checks.render.text import render_text

FORMATS: dict[str, Callable[[Report], str]] = {
    "text": render_text,
    "json": render_json,
    "markdown": render_markdown,
    "sarif": render_sarif,
    "junit": render_junit,
    "github": render_actions,
}
