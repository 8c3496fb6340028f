"""Alembic's entry point. The store hands it an open connection."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], version_table="kvbot_schema")
with context.begin_transaction():
    context.run_migrations()
