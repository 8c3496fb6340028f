"""`kvbot setup`: creates the GitHub App from a manifest, and writes its settings."""

import os
import re
import secrets
import shlex
import sys
import tempfile
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from bot.cli.conventions import say
from bot.github.app import convert_manifest, creation_page, manifest
from bot.github.errors import GitHubError
from bot.settings.envfile import ENV_FILE, read_values
from bot.settings.service import checked_url, github_urls, repository_names, server_settings
from bot.web.handshake import Handshake
from bot.web.server import listen
from checks.config import textfiles
from checks.model.errors import InputError, RunnerError

_LONGEST_APP_NAME = 34
_OF_THE_APP = ("KVBOT_APP_ID", "KVBOT_APP_PRIVATE_KEY_FILE", "KVBOT_WEBHOOK_SECRET")


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--public-url", metavar="URL", help="where GitHub will reach the server")
    add("--repositories", metavar="OWNER/NAME,...", help="the repositories to review")
    add("--organization", metavar="NAME", help="who will own the App (default: your account)")
    add("--name", help="the App's name (default: kvbot-OWNER)")
    add("--github-url", metavar="URL", help="the address of a GitHub Enterprise Server")
    add("--env-file", type=Path, default=ENV_FILE, metavar="PATH", help="to write (default: .env)")
    add("--port", type=int, default=0, help="for the local page (default: a free one)")
    add("--code", help="finish with the `code` in the address that GitHub sent the browser to")


def run(options: Namespace) -> int:
    """Everything is checked before the App is made, because GitHub shows its key only once."""
    values, env_file = read_values(os.environ, options.env_file), options.env_file.resolve()
    _require_room(env_file)
    url = options.public_url or values.get("KVBOT_PUBLIC_URL")
    url = checked_url(
        url or _ask("--public-url", "Where will GitHub reach the server?"), "--public-url"
    )
    if url.lower().endswith("/webhook"):
        raise InputError(
            "--public-url ends in /webhook, which the bot adds itself. Leave that out."
        )
    listed = options.repositories or values.get("KVBOT_REPOSITORIES")
    listed = listed or _ask("--repositories", "Which repositories, as owner/name?")
    repositories = repository_names(listed, "--repositories")
    api_url, github_url = _addresses(options.github_url, values)
    known = {
        "KVBOT_REPOSITORIES": ",".join(repositories),
        "KVBOT_PUBLIC_URL": url,
        "KVBOT_GITHUB_API_URL": api_url,
        "KVBOT_GIT_URL": github_url,
        "KVBOT_OPERATOR_TOKEN": values.get("KVBOT_OPERATOR_TOKEN") or secrets.token_urlsafe(24),
    }
    _require_servable(known, values)
    finish = partial(_finish, env_file, known)
    if options.code:
        install = finish(options.code)
    else:
        owner = repositories[0].partition("/")[0]
        if not options.organization:
            say(f"If {owner} is an organization, stop here and add --organization {owner}.")
        with listen("127.0.0.1", options.port) as listener:
            handshake = Handshake(listener)
            port = listener.getsockname()[1]
            say(f"On a remote host, first forward the port: ssh -L {port}:127.0.0.1:{port} HOST")
            say("Open this in a browser that is signed in to GitHub:")
            print(handshake.start_url, flush=True)
            name = options.name or f"kvbot-{owner}"[:_LONGEST_APP_NAME]
            action = creation_page(github_url, options.organization, handshake.state)
            install = handshake.wait(action, manifest(name, url, handshake.return_url), finish)
    say(f"Install the App on {', '.join(repositories)}: {install}")
    option = "" if env_file == ENV_FILE.resolve() else f" --env-file {shlex.quote(str(env_file))}"
    say(f"Then run `kvbot doctor{option}`, and `kvbot serve{option}`.")
    say(f"The index will be at {url}/, with any name and the KVBOT_OPERATOR_TOKEN of {env_file}.")
    return 0


def _ask(option: str, question: str) -> str:
    if not sys.stdin.isatty():
        raise InputError(f"{option} is needed. {question}")
    print(f"{question} ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip()


def _addresses(enterprise: str | None, values: Mapping[str, str]) -> tuple[str, str]:
    """The API's, and the site's."""
    if not enterprise:
        return github_urls(values)
    site = checked_url(enterprise, "--github-url", "https://github.example.org")
    site, host = site.removesuffix("/api/v3"), urlsplit(site).hostname or ""
    if host == "github.com" or host.endswith(".ghe.com"):
        return f"https://api.{host}", f"https://{host}"
    return f"{site}/api/v3", site


def _require_room(env_file: Path) -> None:
    if env_file.exists() and not (env_file.is_file() and os.access(env_file, os.R_OK | os.W_OK)):
        raise InputError(
            f"{env_file} is not a file that you can write. Mend it, or use --env-file."
        )
    if "KVBOT_APP_ID" in read_values({}, env_file):
        raise InputError(f"{env_file} has an App already. Remove its lines, or use --env-file.")
    try:
        tempfile.TemporaryFile(dir=env_file.parent).close()
    except OSError as error:
        raise InputError(f"Cannot write in {env_file.parent}: {error.strerror}.") from None


def _require_servable(known: Mapping[str, str], values: Mapping[str, str]) -> None:
    for name in (*_OF_THE_APP, *known):
        exported = _parts(os.environ.get(name, ""))
        if exported and exported != _parts(known.get(name, "")):
            raise InputError(f"{name} is exported, and would win over the file. Unset it.")
    # Stand-ins for the credentials, which do not exist yet.
    others = {name: value for name, value in values.items() if name not in _OF_THE_APP}
    server_settings({**others, **known, "KVBOT_WEBHOOK_SECRET": "-", "KVBOT_GITHUB_TOKEN": "-"})


def _parts(value: str) -> list[str]:
    return value.strip().rstrip("/").replace(",", " ").split()


def _finish(env_file: Path, known: Mapping[str, str], code: str) -> str:
    try:
        app = convert_manifest(known["KVBOT_GITHUB_API_URL"], code)
    except GitHubError as error:
        again = f"Within the hour, repeat this command with --code {code}"
        advice = "The code is wrong, used or over an hour old" if error.is_refusal else again
        raise RunnerError(f"{error}. {advice}.") from None
    key_file = env_file.with_name(f"kvbot-{app.id}.pem")
    settings = {
        "KVBOT_APP_ID": str(app.id),
        "KVBOT_APP_PRIVATE_KEY_FILE": str(key_file),
        "KVBOT_WEBHOOK_SECRET": app.webhook_secret or secrets.token_hex(24),
        **known,
    }
    try:
        _write_private(key_file, app.private_key)
        _write_private(env_file, _with_settings(env_file, settings))
    except OSError as error:
        raise RunnerError(
            f"App {app.id} exists, but its settings could not be saved: {error.strerror}. "
            "Give it a new private key and webhook secret on its settings page."
        ) from None
    say(f"Wrote {env_file} and {key_file}, which only you can read.")
    if not app.webhook_secret:
        say("GitHub made no webhook secret. Copy KVBOT_WEBHOOK_SECRET to the App's settings page.")
    return f"{app.url}/installations/new"


def _with_settings(env_file: Path, settings: Mapping[str, str]) -> str:
    """What the file held stays. A line that is superseded becomes a comment."""
    before = textfiles.read(env_file) if env_file.exists() else ""
    superseded = rf"^(?=[ \t]*(export[ \t]+)?({'|'.join(settings)})[ \t]*=)"
    kept = re.sub(superseded, "# ", before, flags=re.MULTILINE).splitlines()
    return "".join(f"{line}\n" for line in (*kept, *map(_line, settings.items())))


def _line(setting: tuple[str, str]) -> str:
    name, value = setting
    # Quoted only where it must be: `docker run --env-file` would keep the quotes.
    if re.search(r"""[\s#'"\\$]""", value):
        value = "'" + re.sub(r"['\\]", r"\\\g<0>", value) + "'"
    return f"{name}={value}"


def _write_private(path: Path, text: str) -> None:
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=path.parent, delete=False) as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    Path(file.name).replace(path)
