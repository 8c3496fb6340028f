"""Rebuilds requests.json from GitHub's OpenAPI description.

usage: python tests/openapi/trim.py PATH/TO/generated/api.github.com.json

The description is in the npm package @octokit/openapi. Only the query parameters and request
bodies of the routes that the stand-in serves are kept.
"""

import json
import sys
import tempfile
from pathlib import Path

from bot.demo.remote import Remote
from bot.demo.standin import StandIn

PROSE = ("description", "example", "examples", "title")


def inlined(node, document, in_properties=False):
    if isinstance(node, list):
        return [inlined(item, document) for item in node]
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        _, _, section, name = node["$ref"].split("/")
        return inlined(document["components"][section][name], document)
    return {
        key: inlined(value, document, key == "properties" and not in_properties)
        for key, value in node.items()
        if in_properties or not (key in PROSE or key.startswith("x-"))
    }


def main():
    document = json.loads(Path(sys.argv[1]).read_text())
    with (
        tempfile.TemporaryDirectory() as folder,
        StandIn("a/b", Remote(Path(folder, "r"))) as github,
    ):
        routes = sorted(github.server.routes)
    trimmed = {}
    for route in routes:
        method, path = route.split()
        operation = document["paths"][path][method.lower()]
        parameters = inlined(operation.get("parameters", []), document)
        content = operation.get("requestBody", {}).get("content", {})
        trimmed[route] = {
            "query": {p["name"]: p["schema"] for p in parameters if p["in"] == "query"},
            "body": inlined(content.get("application/json", {}).get("schema"), document),
        }
    source = f"GitHub's REST API description {document['info']['version']}; see LICENSE"
    text = json.dumps({"source": source, "routes": trimmed}, indent=1)
    Path(__file__).with_name("requests.json").write_text(text + "\n")


if __name__ == "__main__":
    main()
