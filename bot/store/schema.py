"""The tables. A change here needs a migration in `migrations/versions`."""

import sqlalchemy as sa

from bot.model.runs import RunStatus

metadata = sa.MetaData()

runs = sa.Table(
    "kvbot_runs",
    metadata,
    sa.Column("sequence", sa.Integer, primary_key=True),
    sa.Column("id", sa.String, nullable=False, unique=True),
    sa.Column("delivery", sa.String, nullable=False, unique=True),
    sa.Column("created_at", sa.Float, nullable=False),
    sa.Column("repository", sa.String, nullable=False),
    sa.Column("number", sa.BigInteger, nullable=False),
    sa.Column("head", sa.String, nullable=False, index=True),
    sa.Column("pull", sa.JSON, nullable=False),
    sa.Column("installation", sa.BigInteger),
    sa.Column("may_run_code", sa.Boolean, nullable=False),
    sa.Column("rerun", sa.JSON),
    sa.Column("stage", sa.String, nullable=False, index=True),
    sa.Column("problem", sa.Text, nullable=False),
    sa.Column("target", sa.String, nullable=False),
    sa.Column("report", sa.JSON),
    sa.Column("gpu_check", sa.Boolean, nullable=False),
    sa.Column("max_inline", sa.Integer, nullable=False),
    sa.Column("version", sa.Integer, nullable=False),
    sa.Column("publish_attempts", sa.Integer, nullable=False),
    # When GitHub should next be brought up to date; null when it is.
    sa.Column("publish_at", sa.Float, index=True),
    sa.Column("sent", sa.JSON, nullable=False),
    sa.Column("is_dry", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.Column("rulings", sa.JSON),
    # After dismissals. Null unless the run is done.
    sa.Column("verdict", sa.String),
    sa.Column("standings", sa.JSON),
    sa.Column("is_retest", sa.Boolean, nullable=False, server_default=sa.false()),
    # The cells that had a result when it was cancelled or broke. Only its page shows them.
    sa.Column("settled", sa.JSON),
    sa.Index("ix_kvbot_runs_pull", "repository", "number"),
    sa.Index("ix_kvbot_runs_verdict", "verdict", "sequence"),
)

ACTIVE = runs.c.stage.in_([stage for stage in RunStatus if stage.is_active])

# Every commit seen at the head of a pull request, and who approved it.
heads = sa.Table(
    "kvbot_heads",
    metadata,
    sa.Column("repository", sa.String, primary_key=True),
    sa.Column("number", sa.BigInteger, primary_key=True),
    sa.Column("sha", sa.String, primary_key=True),
    sa.Column("approved_by", sa.String),
)

pulls = sa.Table(
    "kvbot_pulls",
    metadata,
    sa.Column("repository", sa.String, primary_key=True),
    sa.Column("number", sa.BigInteger, primary_key=True),
    sa.Column("is_dry", sa.Boolean, primary_key=True),
    sa.Column("pull", sa.JSON, nullable=False),
    sa.Column("since", sa.Float, nullable=False),
    sa.Column("answered", sa.JSON, nullable=False),
)

inbox = sa.Table(
    "kvbot_inbox",
    metadata,
    sa.Column("sequence", sa.Integer, primary_key=True),
    sa.Column("delivery", sa.String, nullable=False),
    sa.Column("event", sa.JSON, nullable=False),
)

runners = sa.Table(
    "kvbot_runners",
    metadata,
    sa.Column("id", sa.String, primary_key=True),
    sa.Column("name", sa.String, nullable=False),
    sa.Column("queue", sa.String, nullable=False),
    sa.Column("gpus", sa.Integer, nullable=False),
    sa.Column("is_draining", sa.Boolean, nullable=False),
    sa.Column("seen_at", sa.Float, nullable=False),
    sa.Column("wheel_gpus", sa.Integer),
    sa.Column("shortage", sa.Text, nullable=False, server_default=""),
    sa.Column("fault", sa.Text, nullable=False, server_default=""),
    sa.Column("release", sa.Text, nullable=False, server_default=""),
    sa.Column("activity", sa.Text, nullable=False, server_default=""),
)

# A row lasts only while its run is active.
assignments = sa.Table(
    "kvbot_assignments",
    metadata,
    sa.Column("run_id", sa.String, primary_key=True),
    sa.Column("queue", sa.String, primary_key=True),
    sa.Column("attempt", sa.Integer, nullable=False),
    sa.Column("starts", sa.Integer, nullable=False),
    sa.Column("state", sa.String, nullable=False),
    sa.Column("since", sa.Float, nullable=False),
    sa.Column("runner", sa.String, nullable=False),
    sa.Column("brief", sa.JSON, nullable=False),
    # Reads one repository. Both are null when the server lends none.
    sa.Column("token", sa.String),
    sa.Column("renew_token_at", sa.Float),
    sa.Column("progress", sa.JSON),
    sa.Column("report", sa.JSON),
    sa.Column("problem", sa.Text, nullable=False),
    sa.Column("gpus", sa.Integer, nullable=False, server_default="0"),
    sa.Column("on_wheel", sa.Boolean, nullable=False, server_default=sa.false()),
)

# The cells that other runners may help with, and those that are finished.
# A row lasts only while its run is active.
offers = sa.Table(
    "kvbot_offers",
    metadata,
    sa.Column("run_id", sa.String, primary_key=True),
    sa.Column("key", sa.String, primary_key=True),
    sa.Column("place", sa.Integer, nullable=False),
    sa.Column("since", sa.Float, nullable=False),
    sa.Column("sha", sa.String, nullable=False),
    sa.Column("cell", sa.JSON, nullable=False),
    # A runner's id, or empty.
    sa.Column("holder", sa.String, nullable=False),
    sa.Column("work", sa.JSON),
)

branches = sa.Table(
    "kvbot_branches",
    metadata,
    sa.Column("repository", sa.String, primary_key=True),
    sa.Column("name", sa.String, primary_key=True),
    sa.Column("installation", sa.BigInteger),
    sa.Column("used_at", sa.Float, nullable=False),
    sa.Column("tip", sa.String, nullable=False),
    sa.Column("moves", sa.Integer, nullable=False),
    sa.Column("brief", sa.JSON, nullable=False),
    sa.Column("lends", sa.Boolean, nullable=False),
    sa.Column("wants_token", sa.Boolean, nullable=False),
    # Reads one repository. The runner that asked for it erases it.
    sa.Column("token", sa.String),
    sa.Column("health", sa.JSON),
)

logs = sa.Table(
    "kvbot_logs",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("run_id", sa.String, nullable=False, index=True),
    sa.Column("created_at", sa.Float, nullable=False, index=True),
    sa.Column("runner", sa.String, nullable=False),
    sa.Column("cell", sa.String, nullable=False),
    sa.Column("sha", sa.String, nullable=False),
    sa.Column("outcome", sa.String, nullable=False),
    sa.Column("roles", sa.JSON, nullable=False),
    sa.Column("purpose", sa.String, nullable=False, server_default="test"),
)

# Counted as runs end, so that the index never reads old reports.
intermittent = sa.Table(
    "kvbot_intermittent",
    metadata,
    sa.Column("repository", sa.String, primary_key=True),
    sa.Column("cell", sa.String, primary_key=True),
    sa.Column("test", sa.String, primary_key=True),
    sa.Column("times", sa.Integer, nullable=False, index=True),
    sa.Column("last_run", sa.String, nullable=False),
)

dismissals = sa.Table(
    "kvbot_dismissals",
    metadata,
    sa.Column("repository", sa.String, primary_key=True),
    sa.Column("rule", sa.String, primary_key=True),
    sa.Column("times", sa.Integer, nullable=False),
    sa.Column("last_run", sa.String, nullable=False),
)

# `times` counts the runs in a row in which a quarantined test or cell has passed.
quarantine = sa.Table(
    "kvbot_quarantine",
    metadata,
    sa.Column("repository", sa.String, primary_key=True),
    sa.Column("branch", sa.String, primary_key=True),
    sa.Column("entry", sa.String, primary_key=True),
    sa.Column("times", sa.Integer, nullable=False),
    sa.Column("last_run", sa.String, nullable=False),
)
