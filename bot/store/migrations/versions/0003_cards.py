"""Which cards a runner can use, and how many an assignment needs."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("kvbot_runners", sa.Column("wheel_gpus", sa.Integer))
    op.add_column(
        "kvbot_runners", sa.Column("shortage", sa.Text, nullable=False, server_default="")
    )
    op.add_column("kvbot_runners", sa.Column("fault", sa.Text, nullable=False, server_default=""))
    op.add_column(
        "kvbot_assignments", sa.Column("gpus", sa.Integer, nullable=False, server_default="0")
    )
    op.add_column(
        "kvbot_assignments",
        sa.Column("on_wheel", sa.Boolean, nullable=False, server_default=sa.false()),
    )
