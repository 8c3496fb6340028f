"""The GitHub App: what it must be allowed, and its creation from a manifest."""

from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

import github

from bot.github.client import OPTIONS
from bot.github.errors import translated_errors
from bot.github.events import EVENTS

# Reading issues and merge queues is what lets an App receive their events.
PERMISSIONS = {
    "checks": "write",
    "pull_requests": "write",
    "contents": "read",
    "issues": "read",
    "merge_queues": "read",
    "metadata": "read",
}


@dataclass(frozen=True)
class CreatedApp:
    """A GitHub App that has just been made from a manifest, with its secrets."""

    id: int
    url: str
    private_key: str = field(repr=False)
    webhook_secret: str = field(repr=False)


def manifest(name: str, public_url: str, redirect_url: str) -> dict[str, Any]:
    return {
        "name": name,
        "description": "Reviews and tests pull requests that touch MXNet's kvstore.",
        "url": public_url,
        "hook_attributes": {"url": f"{public_url}/webhook", "active": True},
        "redirect_url": redirect_url,
        "public": False,
        "default_permissions": PERMISSIONS,
        "default_events": list(EVENTS),
    }


def creation_page(github_url: str, organization: str | None, state: str) -> str:
    owner = f"/organizations/{quote(organization, safe='')}" if organization else ""
    return f"{github_url}{owner}/settings/apps/new?state={state}"


@translated_errors()
def convert_manifest(api_url: str, code: str) -> CreatedApp:
    with github.Github(base_url=api_url, **OPTIONS) as api:
        path = f"/app-manifests/{quote(code, safe='')}/conversions"
        app = api.requester.requestJsonAndCheck("POST", path)[1]
    return CreatedApp(app["id"], app.get("html_url", ""), app["pem"], app["webhook_secret"] or "")
