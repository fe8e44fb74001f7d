/*
 * hexdb_native: PostgreSQL's bindings to ../core.
 *
 * Each topic has a .c file and a .sql file that declares its functions. These overload the
 * PL/pgSQL kernels of the same name, and may name only built-in types, because a restore creates
 * extensions before hexdb's own types.
 */
#include "postgres.h"

#include "fmgr.h"

PG_MODULE_MAGIC;
