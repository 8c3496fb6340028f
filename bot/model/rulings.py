"""What people have decided about a review: waived checks and dismissed findings. Pure."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from bot.model.commands import Verb
from checks.model.findings import Category, Finding, Level, most_serious_first
from checks.model.phrases import code
from checks.model.stored import Stored
from checks.verdict.report import Report


@dataclass(frozen=True)
class Ruling(Stored):
    """One accepted override or dismissal.

    `subject` is a check's name, or a finding's fingerprint, and `rule` is that finding's. A
    dismissal covers the finding up to `level`, the most that its author may dismiss. An override
    that is carried into a merge queue or a retest comes from the pull request `pull`, and `covers`
    only certain obstacles.
    """

    verb: Verb
    subject: str
    user: str
    reason: str
    comment_id: int
    rule: str = ""
    level: Level = Level.ERROR
    pull: int = 0
    covers: tuple[str, ...] = ()

    @property
    def by_whom(self) -> str:
        return f"by {code(self.user)}: {code(self.reason, 300)}"

    def dismisses(self, finding: Finding) -> bool:
        is_named = self.subject in (finding.fingerprint, *finding.aliases)
        is_covered = finding.level in (self.level, Level.WARNING)
        return is_named and is_covered and finding.category is not Category.FAILURE


def overrides(rulings: Sequence[Ruling]) -> dict[str, Ruling]:
    """By the name of the check."""
    return {ruling.subject: ruling for ruling in rulings if ruling.verb is Verb.OVERRIDE}


def after_a_push(rulings: Sequence[Ruling]) -> tuple[Ruling, ...]:
    return tuple(ruling for ruling in rulings if ruling.verb is Verb.DISMISS)


def with_dismissals(report: Report, rulings: Sequence[Ruling]) -> Report:
    def shown(finding: Finding) -> Finding:
        ruling = next((each for each in rulings if each.dismisses(finding)), None)
        if ruling is None:
            return finding
        message = f"{finding.message} Dismissed {ruling.by_whom}."
        return replace(
            finding, level=Level.NOTE, message=message, replacement=None, is_dismissed=True
        )

    if not rulings:
        return report
    return replace(report, findings=most_serious_first(map(shown, report.findings)))
