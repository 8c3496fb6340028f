"""The doctor's checks of GitHub: credentials, permissions and git. None writes anything."""

import tempfile
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from bot.cli.doctor.diagnosis import Diagnosis, Health, diagnose
from bot.github.app import PERMISSIONS
from bot.github.client import GitHub
from bot.github.errors import GitHubError, Moved
from bot.github.events import EVENTS
from bot.settings.service import ServerSettings
from checks.change.gitdir import GitDir
from checks.change.mirror import remote_settings
from checks.model.phrases import count, listing

# The bot works without these, and only what each names suffers.
_OPTIONAL = {
    "merge_queues: read": "merge queues",
    "the merge_group event": "merge queues",
    "the pull_request_review_comment event": "prompt answers to `/kvbot dismiss` in a reply",
}
_NETWORK = (
    "Check KVBOT_GITHUB_API_URL and the network; for a private certificate authority, set "
    "REQUESTS_CA_BUNDLE."
)


def examine(settings: ServerSettings) -> Iterator[Diagnosis]:
    github = GitHub(settings.api_url, settings.credentials)
    if not settings.public_url:
        text = "checks will not link to their pages. Set KVBOT_PUBLIC_URL"
        yield Diagnosis(Health.WARNING, "settings", text)
    try:
        who = github.whoami()
    except GitHubError as error:
        fix = (
            "Check that KVBOT_APP_ID and the key belong to one App, and that the clock is right."
            if github.is_app
            else "Make a new token, and put it in KVBOT_GITHUB_TOKEN."
        )
        is_rejected = error.status == 401 or (error.status == 404 and github.is_app)
        yield Diagnosis(Health.FAULT, "credentials", f"{error}. {fix if is_rejected else _NETWORK}")
        return
    yield Diagnosis(Health.OK, "credentials", f"GitHub knows the bot as {who}")
    for name in settings.repositories.values():
        if moved := _how_moved(github, name):
            yield Diagnosis(Health.FAULT, f"name, {name}", moved)
            continue
        permissions = _of_app(github, name) if github.is_app else _of_token(github, name)
        yield permissions
        fix = "Check KVBOT_GIT_URL, and that the bot may read the repository's contents."
        yield from diagnose(f"git, {name}", partial(_reach_git, settings, github, name), fix)


def _how_moved(github: GitHub, name: str) -> str:
    """Any other error is for the next checks to explain."""
    try:
        with github.repository(name, None) as client:
            client.require_same_name()
    except GitHubError as error:
        return str(error) if isinstance(error, Moved) else ""
    return ""


def _of_app(github: GitHub, name: str) -> Diagnosis:
    subject = f"permissions, {name}"
    try:
        lacking = list(_lacking(github.ask_as_app(f"/repos/{name}/installation")))
    except GitHubError as error:
        fix = "Install the App on this repository, or correct KVBOT_REPOSITORIES."
        return Diagnosis(Health.FAULT, subject, f"{error}. {fix if error.is_refusal else _NETWORK}")
    if not lacking:
        return Diagnosis(Health.OK, subject, "the App has all that it needs")
    is_minor = all(item in _OPTIONAL for item in lacking)
    users = listing(list(dict.fromkeys(_OPTIONAL[item] for item in lacking))) if is_minor else ""
    return Diagnosis(
        Health.WARNING if is_minor else Health.FAULT,
        subject,
        f"the App lacks {listing(lacking, 20)}{f', which {users} need' if is_minor else ''}. "
        "Add that under Permissions & events in its settings, and accept it in the installation's",
    )


def _lacking(installation: Mapping[str, Any]) -> Iterator[str]:
    granted = installation.get("permissions") or {}
    for name, level in PERMISSIONS.items():
        if granted.get(name) not in (level, "write", "admin"):
            yield f"{name}: {level}"
    # GitHub sends the two kinds of check event to every App that may write checks.
    for event in EVENTS:
        if not event.startswith("check_") and event not in installation.get("events", ()):
            yield f"the {event} event"


def _of_token(github: GitHub, name: str) -> Diagnosis:
    subject = f"permissions, {name}"
    try:
        with github.repository(name, None) as client:
            pulls = count(len(client.open_pull_requests()), "open pull request")
            level = client.permission(github.whoami())
    except GitHubError as error:
        return Diagnosis(Health.FAULT, subject, f"{error}. Give the token this repository")
    if level not in ("write", "admin"):
        return Diagnosis(
            Health.FAULT, subject, "its user cannot set statuses. Give it write access"
        )
    text = f"the token sees {pulls}. Only a write would show that it may comment and set statuses"
    return Diagnosis(Health.OK, subject, text)


def _reach_git(settings: ServerSettings, github: GitHub, name: str) -> str:
    url = settings.remote(name.lower())
    with tempfile.TemporaryDirectory() as folder:
        git = GitDir(Path(folder), remote_settings(url, partial(github.git_token, name, None)))
        git.run("init", "--quiet", "--bare")
        git.run("ls-remote", "origin", "HEAD")
    return f"{url} can be read"
