/* PostgreSQL's rows and arrays, read and made. */
#ifndef HEXDB_VALUES_H
#define HEXDB_VALUES_H

#include "access/htup.h"
#include "access/tupdesc.h"
#include "catalog/pg_type.h"
#include "utils/array.h"

typedef struct Row
{
    HeapTupleData tuple;
    TupleDesc fields;
} Row;

/* One of hexdb's own types. */
extern Oid type_named(const char *name);

/* A value that must be of one of hexdb's row types. */
extern Row row_of_type(HeapTupleHeader value, const char *type_name);

/* The first row of what SPI has just returned. */
extern Row row_from_spi(void);

/* A field by its name, or `fallback` if it is NULL. */
extern Datum row_field(Row *row, const char *name, Oid type, Datum fallback);

/* A field that must have a value. */
extern Datum row_value(Row *row, const char *name, Oid type);

/* The elements of a plain list of this type. NULL if the array is anything else, or missing. */
extern const void *list_items(Datum array, Oid type, int *count);

/* The same, for an argument: anything else is an error. */
extern const void *list_argument(Datum array, Oid type, int *count);

/* The elements of an argument of two dimensions, and how many rows it has. */
extern const void *rows_argument(Datum array, Oid type, int width, int *count);

/* Refuse arguments that lack what a kernel needs. */
extern void require(bool holds, const char *need);

/* An array of a type of fixed length, such as bigint or float8. */
extern Datum list_of(const void *items, int count, Oid type);

#endif
