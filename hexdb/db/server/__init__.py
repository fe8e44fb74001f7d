"""hexdb's own PostgreSQL with PostGIS, for when no database URL is given.

embedded   what callers use: start, stop, upgrade
home       where things lie on disk
programs   which PostgreSQL to run; `download` fetches it
cluster    one data folder and the processes that work on it
sockets    whether a server answers, and whether a port is free
upgrade    copying the data to a newer PostgreSQL
system     locks, and the account that the server runs as
"""

from hexdb.db.server.embedded import EmbeddedServer, ServerStatus

__all__ = ["EmbeddedServer", "ServerStatus"]
