"""The tables. A change here needs a migration in `migrations/versions`."""

import sqlalchemy as sa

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
    sa.Index("ix_kvbot_runs_pull", "repository", "number"),
)

# Every commit seen at the head of a pull request, and who approved it.
heads = sa.Table(
    "kvbot_heads",
    metadata,
    sa.Column("repository", sa.String, primary_key=True),
    sa.Column("number", sa.BigInteger, primary_key=True),
    sa.Column("sha", sa.String, primary_key=True),
    sa.Column("approved_by", sa.String),
)
