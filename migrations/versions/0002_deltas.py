"""Contents that are stored as a delta on an earlier one. Those in `blobs` stay as they are."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "deltas",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("base", sa.Text, nullable=False),
        sa.Column("step", sa.Integer, nullable=False),
        sa.Column("delta", sa.LargeBinary, nullable=False),
    )
    refuse = "BEGIN SELECT RAISE(ABORT, 'the journal is append-only'); END"
    op.execute(f"CREATE TRIGGER deltas_no_update BEFORE UPDATE ON deltas {refuse}")
    op.execute(f"CREATE TRIGGER deltas_no_delete BEFORE DELETE ON deltas {refuse}")
    op.execute(
        "CREATE TRIGGER deltas_no_replace BEFORE INSERT ON deltas "
        f"WHEN EXISTS (SELECT 1 FROM deltas WHERE id = NEW.id) {refuse}"
    )
