"""Overrides, dismissals and quarantine, and each run's verdict for the index to filter by."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("kvbot_runs", sa.Column("rulings", sa.JSON))
    op.add_column("kvbot_runs", sa.Column("verdict", sa.String))
    runs = sa.table("kvbot_runs", *(sa.column(name) for name in ("stage", "verdict", "report")))
    # PostgreSQL cannot look into JSON that holds a NUL or a lone surrogate, as a report may.
    text = sa.cast(runs.c.report, sa.Text)
    for verdict in ("passed", "failed", "incomplete", "not_applicable"):
        is_it = sa.func.substr(text, 1, 250).contains(f'"verdict": "{verdict}"')
        op.execute(runs.update().where(runs.c.stage == "done", is_it).values(verdict=verdict))
    op.create_index("ix_kvbot_runs_verdict", "kvbot_runs", ["verdict", "sequence"])
    op.create_table(
        "kvbot_dismissals",
        sa.Column("repository", sa.String, primary_key=True),
        sa.Column("rule", sa.String, primary_key=True),
        sa.Column("times", sa.Integer, nullable=False),
        sa.Column("last_run", sa.String, nullable=False),
    )
    op.create_table(
        "kvbot_quarantine",
        sa.Column("repository", sa.String, primary_key=True),
        sa.Column("entry", sa.String, primary_key=True),
        sa.Column("times", sa.Integer, nullable=False),
        sa.Column("last_run", sa.String, nullable=False),
    )
