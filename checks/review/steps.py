"""The order of a review."""

from checks.analysis.scope import Scope
from checks.change.diff import Change
from checks.coverage.unrun import with_unrun_tests
from checks.host.machine import Host
from checks.review.request import Depth, Review, ReviewRequest, configure
from checks.review.static import review_statically


def review_change(change: Change, host: Host, request: ReviewRequest) -> Review:
    """The command line, the server and the runner all review through here."""
    config = configure(change, request.operator, request.seed, new=request.new_settings).config
    scope = Scope(change, request.applied_to(config))
    report = request.static or review_statically(scope, host, request.operator)
    if request.depth is Depth.STATIC:
        return Review(with_unrun_tests(scope, report, host, "`--static` runs nothing"), config)
    # Importing this would add a tenth to a static review.
    from checks.review.testing import plan_and_run

    return plan_and_run(scope, report, config, host, request)
