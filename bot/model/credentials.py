"""How the bot proves to GitHub who it is."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class AppCredentials:
    app_id: str
    private_key: str = field(repr=False)


@dataclass(frozen=True)
class TokenCredentials:
    token: str = field(repr=False)
