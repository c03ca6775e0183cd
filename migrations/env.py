"""Alembic's entry point. `journal.database` passes in a connection inside its transaction."""

from alembic import context

context.configure(connection=context.config.attributes["connection"])
context.run_migrations()
