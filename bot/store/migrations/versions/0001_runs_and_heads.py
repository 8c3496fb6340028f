"""Runs, and the heads of pull requests."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "kvbot_runs",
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
        sa.Column("publish_at", sa.Float, index=True),
        sa.Column("sent", sa.JSON, nullable=False),
    )
    op.create_index("ix_kvbot_runs_pull", "kvbot_runs", ["repository", "number"])
    op.create_table(
        "kvbot_heads",
        sa.Column("repository", sa.String, primary_key=True),
        sa.Column("number", sa.BigInteger, primary_key=True),
        sa.Column("sha", sa.String, primary_key=True),
        sa.Column("approved_by", sa.String),
    )
