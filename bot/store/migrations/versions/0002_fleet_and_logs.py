"""The inbox, runners and their assignments, logs, intermittent tests, and dry runs."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column(
        "kvbot_runs", sa.Column("is_dry", sa.Boolean, nullable=False, server_default=sa.false())
    )
    op.create_table(
        "kvbot_inbox",
        sa.Column("sequence", sa.Integer, primary_key=True),
        sa.Column("delivery", sa.String, nullable=False),
        sa.Column("event", sa.JSON, nullable=False),
    )
    op.create_table(
        "kvbot_runners",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("name", sa.String, nullable=False),
        sa.Column("queue", sa.String, nullable=False),
        sa.Column("gpus", sa.Integer, nullable=False),
        sa.Column("is_draining", sa.Boolean, nullable=False),
        sa.Column("seen_at", sa.Float, nullable=False),
    )
    op.create_table(
        "kvbot_assignments",
        sa.Column("run_id", sa.String, primary_key=True),
        sa.Column("queue", sa.String, primary_key=True),
        sa.Column("attempt", sa.Integer, nullable=False),
        sa.Column("starts", sa.Integer, nullable=False),
        sa.Column("state", sa.String, nullable=False),
        sa.Column("since", sa.Float, nullable=False),
        sa.Column("runner", sa.String, nullable=False),
        sa.Column("brief", sa.JSON, nullable=False),
        sa.Column("token", sa.String),
        sa.Column("renew_token_at", sa.Float),
        sa.Column("progress", sa.JSON),
        sa.Column("report", sa.JSON),
        sa.Column("problem", sa.Text, nullable=False),
    )
    op.create_table(
        "kvbot_logs",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("run_id", sa.String, nullable=False, index=True),
        sa.Column("created_at", sa.Float, nullable=False, index=True),
        sa.Column("runner", sa.String, nullable=False),
        sa.Column("cell", sa.String, nullable=False),
        sa.Column("sha", sa.String, nullable=False),
        sa.Column("outcome", sa.String, nullable=False),
        sa.Column("roles", sa.JSON, nullable=False),
    )
    op.create_table(
        "kvbot_intermittent",
        sa.Column("repository", sa.String, primary_key=True),
        sa.Column("cell", sa.String, primary_key=True),
        sa.Column("test", sa.String, primary_key=True),
        sa.Column("times", sa.Integer, nullable=False, index=True),
        sa.Column("last_run", sa.String, nullable=False),
    )
