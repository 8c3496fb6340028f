"""What the server remembers of a pull request, apart from its runs."""

from dataclasses import dataclass

from bot.model.runs import PullRequest
from checks.model.stored import Stored


@dataclass(frozen=True)
class PullRecord(Stored):
    """The newest state in which a pull request was seen, and the commands that it is done with.

    `answered` names the commands that were refused, or needed only a reply. The record began at
    `since`, and knows of none from before.
    """

    pull: PullRequest
    since: float
    answered: tuple[str, ...] = ()

    def has_answered(self, name: str, written_at: float | None, precedes_a_reply: bool) -> bool:
        """Of a command that is older than the record, only a later reply of the bot's can tell."""
        is_older = written_at is not None and written_at < int(self.since)
        return name in self.answered or (is_older and precedes_a_reply)
