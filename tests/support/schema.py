"""Checks requests against GitHub's own OpenAPI description."""

import json
from pathlib import Path

import jsonschema

ROUTES = json.loads((Path(__file__).parents[1] / "openapi/requests.json").read_text())["routes"]


def _closed(schema):
    """The description allows unknown keys, which GitHub ignores: a misspelling would be silent."""
    if "items" in schema:
        return {**schema, "items": _closed(schema["items"])}
    if "properties" not in schema:
        return schema
    properties = {name: _closed(value) for name, value in schema["properties"].items()}
    return {**schema, "properties": properties, "additionalProperties": False}


def validate(route, query, body):
    """Not with `jsonschema.validate`, which would check the description itself at each request."""
    described = ROUTES[route]
    if unknown := set(query) - set(described["query"]):
        raise ValueError(f"unknown query parameters {sorted(unknown)}")
    try:
        for name, text in query.items():
            value = int(text) if text.isdigit() else text
            jsonschema.Draft202012Validator(described["query"][name]).validate(value)
        if described["body"]:
            jsonschema.Draft4Validator(_closed(described["body"])).validate(body)
    except jsonschema.ValidationError as error:
        raise ValueError(f"schema: {error.message}") from None
