"""The stand-in's GitHub App: its creation, its installation and its tokens."""

import json
import secrets
from collections.abc import Callable
from functools import cache
from typing import Any

import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from bot.demo.standin_api import Call, Json, Rejected, account
from bot.github.app import PERMISSIONS
from bot.github.events import EVENTS

APP_ID, INSTALLATION, APP_LOGIN, TOKEN_LOGIN = "1", 7, "kvbot[bot]", "kvbot-user"
CONVERSION = "POST /app-manifests/{code}/conversions"
# The permission that each kind of route needs, by a word of its path.
_NEEDS = {"check-runs": "checks", "statuses": "statuses", "collaborators": "metadata"}


@cache
def _private_key() -> rsa.RSAPrivateKey:
    """Making one is slow, so the stand-ins of one process share it."""
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


class App:
    """The stand-in's GitHub App, with its key, its installation and its tokens.

    `tokens` gives each valid token's user, and `scopes` what each minted one was narrowed to.
    """

    def __init__(self, site_url: str) -> None:
        self._site_url = site_url
        self._key = _private_key()
        self.pem = self._key.private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.TraditionalOpenSSL,
            serialization.NoEncryption(),
        ).decode()
        self.personal_token = f"ghp_{secrets.token_hex(18)}"
        self.tokens = {self.personal_token: TOKEN_LOGIN}
        self.scopes: dict[str, Json] = {}
        self.installation: Json = {
            "id": INSTALLATION,
            "permissions": dict(PERMISSIONS),
            "events": list(EVENTS),
        }
        self.manifest: Json = {}
        self._code = ""
        self.routes: dict[str, Callable[..., Any]] = {
            "GET /app": lambda _: {"id": int(APP_ID), "slug": APP_LOGIN.removesuffix("[bot]")},
            "GET /repos/{owner}/{repo}/installation": lambda _: self.installation,
            "POST /app/installations/{installation_id}/access_tokens": self._mint_token,
            CONVERSION: self._convert,
        }

    def register(self, manifest: str, state: str) -> str:
        """What the button on GitHub's page does. Gives the address that the browser is sent to."""
        self.manifest, self._code = json.loads(manifest), secrets.token_hex(20)
        self.installation["permissions"] = self.manifest["default_permissions"]
        self.installation["events"] = self.manifest["default_events"]
        return f"{self.manifest['redirect_url']}?code={self._code}&state={state}"

    def authenticate(self, route: str, authorization: str) -> Json:
        credential = authorization.partition(" ")[2]
        if route == CONVERSION:
            return {}
        if route not in self.routes:
            if credential not in self.tokens:
                raise Rejected(401, "Bad credentials")
            if credential in self.scopes:
                self._require_permission(route, self.scopes[credential])
            return account(self.tokens[credential])
        try:
            claims = jwt.decode(credential, self._key.public_key(), algorithms=["RS256"])
        except jwt.PyJWTError:
            raise Rejected(401, "A JSON web token could not be decoded") from None
        if str(claims["iss"]) != APP_ID or claims["exp"] - claims["iat"] > 600:
            raise Rejected(401, "The JSON web token's claims are invalid")
        return account(APP_LOGIN)

    def _require_permission(self, route: str, scope: Json) -> None:
        needed = next((name for word, name in _NEEDS.items() if word in route), "pull_requests")
        level = (scope.get("permissions") or self.installation["permissions"]).get(needed)
        if level != "write" and not (level and route.startswith("GET")):
            raise Rejected(403, "Resource not accessible by integration")

    def _mint_token(self, call: Call, installation: str) -> Json:
        if installation != str(INSTALLATION):
            raise Rejected(404, "Not Found")
        token = f"ghs_{secrets.token_hex(18)}"
        self.tokens[token], self.scopes[token] = APP_LOGIN, call.body
        return {"token": token, "expires_at": "2100-01-01T00:00:00Z"}

    def _convert(self, call: Call, code: str) -> Json:
        if code != self._code:
            raise Rejected(404, "Not Found")
        self._code = ""
        return {
            "id": int(APP_ID),
            "html_url": f"{self._site_url}/apps/kvbot",
            "pem": self.pem,
            "webhook_secret": secrets.token_hex(20),
        }
