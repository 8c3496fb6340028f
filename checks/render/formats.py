"""The formats of `kvbot review`."""

import json
from collections.abc import Callable

from checks.model import Report
from checks.render.markdown import render_markdown
from checks.render.text import render_text


def render_json(report: Report) -> str:
    return json.dumps(report.to_json(), indent=2) + "\n"


FORMATS: dict[str, Callable[[Report], str]] = {
    "text": render_text,
    "json": render_json,
    "markdown": render_markdown,
}
