"""A run's progress as its checks show it, cells that runners share, and the base branches."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("kvbot_runs", sa.Column("standings", sa.JSON))
    op.create_table(
        "kvbot_offers",
        sa.Column("run_id", sa.String, primary_key=True),
        sa.Column("key", sa.String, primary_key=True),
        sa.Column("place", sa.Integer, nullable=False),
        sa.Column("since", sa.Float, nullable=False),
        sa.Column("sha", sa.String, nullable=False),
        sa.Column("cell", sa.JSON, nullable=False),
        sa.Column("holder", sa.String, nullable=False),
        sa.Column("work", sa.JSON),
    )
    op.create_table(
        "kvbot_branches",
        sa.Column("repository", sa.String, primary_key=True),
        sa.Column("name", sa.String, primary_key=True),
        sa.Column("installation", sa.BigInteger),
        sa.Column("used_at", sa.Float, nullable=False),
        sa.Column("tip", sa.String, nullable=False),
        sa.Column("moves", sa.Integer, nullable=False),
        sa.Column("brief", sa.JSON, nullable=False),
        sa.Column("lends", sa.Boolean, nullable=False),
        sa.Column("wants_token", sa.Boolean, nullable=False),
        sa.Column("token", sa.String),
        sa.Column("health", sa.JSON),
    )
