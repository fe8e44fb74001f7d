"""The database: connecting, installing, querying, and the embedded server.

connection, urls, messages   connecting, and the server's errors as hexdb's
install, native, compiler    the schema, and the C kernels
queries, results, names      the Python face of the SQL functions
info, check                  describing and verifying what is stored
server                       the embedded PostgreSQL
"""
