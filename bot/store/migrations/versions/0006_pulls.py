"""What is known of each pull request, runs that retest one, and steadiness by branch."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    is_retest = sa.Column("is_retest", sa.Boolean, nullable=False, server_default=sa.false())
    op.add_column("kvbot_runs", is_retest)
    op.create_table(
        "kvbot_pulls",
        sa.Column("repository", sa.String, primary_key=True),
        sa.Column("number", sa.BigInteger, primary_key=True),
        sa.Column("is_dry", sa.Boolean, primary_key=True),
        sa.Column("pull", sa.JSON, nullable=False),
        sa.Column("since", sa.Float, nullable=False),
        sa.Column("answered", sa.JSON, nullable=False),
    )
    _count_steadiness_by_branch()


def _count_steadiness_by_branch() -> None:
    """Each count goes to the base branch of its last run."""
    old = sa.table(
        "kvbot_quarantine", *map(sa.column, ("repository", "entry", "times", "last_run"))
    )
    runs = sa.table("kvbot_runs", sa.column("id"), sa.column("pull", sa.JSON))
    query = sa.select(old, runs.c.pull).where(runs.c.id == old.c.last_run)
    rows = [dict(row) for row in op.get_bind().execute(query).mappings()]
    for row in rows:
        row["branch"] = row.pop("pull")["base_branch"]
    op.drop_table("kvbot_quarantine")
    new = op.create_table(
        "kvbot_quarantine",
        sa.Column("repository", sa.String, primary_key=True),
        sa.Column("branch", sa.String, primary_key=True),
        sa.Column("entry", sa.String, primary_key=True),
        sa.Column("times", sa.Integer, nullable=False),
        sa.Column("last_run", sa.String, nullable=False),
    )
    op.bulk_insert(new, rows)
