"""What a runner is and does, why a log was made, and the cells that an unfinished run settled."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    for name in ("release", "activity"):
        op.add_column("kvbot_runners", sa.Column(name, sa.Text, nullable=False, server_default=""))
    purpose = sa.Column("purpose", sa.String, nullable=False, server_default="test")
    op.add_column("kvbot_logs", purpose)
    op.add_column("kvbot_runs", sa.Column("settled", sa.JSON))
