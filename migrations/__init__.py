"""Alembic revisions of the journal. Installed as `journal.migrations`."""
