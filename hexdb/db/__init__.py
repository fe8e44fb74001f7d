"""The database: schema install, queries and the embedded server."""
