"""The database: schema install, queries and the embedded server.

link, urls, messages             connecting, and the server's errors as hexdb's
install, native, compiler        the schema, and the C kernels
stored, names, arguments         a map, and how Python calls SQL functions on it
parts, layers, routing, marks    those functions by topic, with profiles and results
info, check, check_parts         describing and verifying what is stored
server                           the embedded PostgreSQL
"""
