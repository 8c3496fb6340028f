"""Durable jobs, on DBOS.

A delivery goes from the inbox to a job of its own. All other work follows from the run history:
a dispatcher enqueues what each run needs next, under an id that makes doing so twice harmless.
"""

from bot.workflows.engine import APPLICATION_VERSION
from bot.workflows.server import Jobs

__all__ = ["APPLICATION_VERSION", "Jobs"]
