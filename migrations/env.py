"""Alembic's entry point. hexdb.db.install calls it, inside a transaction of its own."""

from alembic import context

from hexdb.db.install import VERSION_TABLE

if context.is_offline_mode():
    context.configure(
        dialect_name="postgresql",
        dialect_opts={"paramstyle": "named"},  # so that percent signs are printed as written
        literal_binds=True,
        transactional_ddl=False,
        version_table=VERSION_TABLE,
        version_table_schema="hexdb",
    )
else:
    context.configure(
        connection=context.config.attributes["connection"],
        transactional_ddl=False,
        version_table=VERSION_TABLE,
        version_table_schema="hexdb",
    )
context.run_migrations()
