"""How the bot proves to GitHub who it is."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class AppCredentials:
    """The id and the private key of a GitHub App."""

    app_id: str
    private_key: str = field(repr=False)


@dataclass(frozen=True)
class TokenCredentials:
    """A GitHub access token, used in place of an App."""

    token: str = field(repr=False)
