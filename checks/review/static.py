"""The step of a review that reads the change, and runs none of it."""

from checks.analysis.scope import Scope
from checks.analysis.subject import MAX_FILES, MAX_TOTAL_BYTES
from checks.config import FILE_NAME
from checks.config.library import Supplier
from checks.config.loading import ConfigFile
from checks.host.machine import Host
from checks.host.subjects import subject_of
from checks.model.findings import Level, most_serious_first
from checks.model.judgements import Gap, Missing
from checks.model.phrases import code, listing
from checks.plan.foundations import unbuilt_foundations
from checks.plan.planner import affects_a_cell, affects_a_foundation
from checks.review.configuring import configuration_findings
from checks.rules.apply import apply_rules
from checks.rules.registry import RULES
from checks.verdict.report import Report


def review_statically(scope: Scope, host: Host, operator: ConfigFile | None = None) -> Report:
    subject = subject_of(scope, host)
    findings = (*apply_rules(subject, RULES), *configuration_findings(scope, operator))
    unread = []
    for path, why in subject.past_limits():
        said = (
            f"{code(path)} was not read: {why}. Split it, or add it to `ignore` under `[paths]` in "
            f"the base branch's `{FILE_NAME}`."
        )
        unread.append(Gap(Missing.UNREAD, said, (path,)))
    if left_out := [code(file.path) for file in subject.left_out]:
        said = (
            f"{listing(left_out, limit=3)} {'were' if left_out[1:] else 'was'} not read: a review "
            f"reads at most {MAX_FILES} kvstore files, and {MAX_TOTAL_BYTES >> 20} MB of them. "
            "Split the change."
        )
        unread.append(Gap(Missing.UNREAD, said, tuple(file.path for file in subject.left_out)))
    # A link or a submodule has nothing to read.
    unchecked = tuple(filter(scope.change.head.has_file, subject.unread))
    # The author may be unable to mend such a file, so it is named and blocks nothing.
    reported = {f.path for f in findings if f.level is not Level.NOTE}
    sources = {p: subject.head.project.source(p) for p in unchecked if p not in reported}
    notes = (
        f"{code(path)} was not read, so no rule checked it: the bot's Python cannot parse line "
        f"{source.git_line(error.line)}, and says {code(error.message)}."
        for path, source in sources.items()
        if source and not source.tree and (error := source.error)
    )
    is_direct = scope.touches_kvstore or bool(findings) or affects_a_cell(scope)
    untested = () if is_direct else unbuilt_foundations(scope)
    is_indirect = not is_direct and (bool(untested) or affects_a_foundation(scope))
    return Report(
        scope.change.base.sha,
        scope.change.head.sha,
        is_direct or is_indirect,
        most_serious_first(findings),
        gaps=tuple(unread),
        notes=tuple(notes),
        unread=unchecked,
        is_indirect=is_indirect,
        untested=untested,
        on_wheel=scope.configured_library.supplier is Supplier.WHEEL,
    )
