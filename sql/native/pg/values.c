#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/namespace.h"
#include "executor/spi.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "values.h"

Oid
type_named(const char *name)
{
    return GetSysCacheOid2(TYPENAMENSP, Anum_pg_type_oid, CStringGetDatum(name),
                           ObjectIdGetDatum(get_namespace_oid("hexdb", false)));
}

Row
row_of_type(HeapTupleHeader value, const char *type_name)
{
    Oid type = type_named(type_name);

    if (HeapTupleHeaderGetTypeId(value) != type)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("That row is not a %s.", type_name),
                errhint("Give a value of the type hexdb.%s.", type_name));
    return (Row){{.t_len = HeapTupleHeaderGetDatumLength(value), .t_data = value},
                 lookup_rowtype_tupdesc_copy(type, -1)};
}

Row
row_from_spi(void)
{
    return (Row){*SPI_tuptable->vals[0], SPI_tuptable->tupdesc};
}

static Datum
read_field(Row *row, const char *name, Oid type, bool *is_null)
{
    int number = SPI_fnumber(row->fields, name);

    if (number <= 0 || SPI_gettypeid(row->fields, number) != type)
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("hexdb_native does not match the installed schema (field \"%s\").", name),
                errhint("Run 'hexdb init', and build the extension again."));
    return SPI_getbinval(&row->tuple, row->fields, number, is_null);
}

Datum
row_field(Row *row, const char *name, Oid type, Datum fallback)
{
    bool is_null;
    Datum value = read_field(row, name, type, &is_null);

    return is_null ? fallback : value;
}

Datum
row_value(Row *row, const char *name, Oid type)
{
    bool is_null;
    Datum value = read_field(row, name, type, &is_null);

    if (is_null)
        ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED), errmsg("\"%s\" is NULL.", name));
    return value;
}

const void *
list_items(Datum datum, Oid type, int *count)
{
    ArrayType *array = datum ? DatumGetArrayTypeP(datum) : NULL;

    *count = 0;
    if (array == NULL || ARR_ELEMTYPE(array) != type || ARR_NDIM(array) > 1
        || array_contains_nulls(array))
        return NULL;
    if (ARR_NDIM(array) == 1)
    {
        if (ARR_LBOUND(array)[0] != 1
            || ARR_SIZE(array)
                   < ARR_DATA_OFFSET(array) + (Size) ARR_DIMS(array)[0] * get_typlen(type))
            return NULL;
        *count = ARR_DIMS(array)[0];
    }
    return ARR_DATA_PTR(array);
}

const void *
list_argument(Datum array, Oid type, int *count)
{
    const void *items = list_items(array, type, count);

    if (items == NULL)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("An array must be a plain list, without NULLs."));
    return items;
}

const void *
rows_argument(Datum datum, Oid type, int width, int *count)
{
    ArrayType *array = DatumGetArrayTypeP(datum);

    require(ARR_ELEMTYPE(array) == type && ARR_NDIM(array) == 2 && ARR_DIMS(array)[1] == width
                && !array_contains_nulls(array),
            "an array of whole rows");
    *count = ARR_DIMS(array)[0];
    return ARR_DATA_PTR(array);
}

void
require(bool holds, const char *need)
{
    if (!holds)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("This needs %s.", need));
}

Datum
list_of(const void *items, int count, Oid type)
{
    Size bytes = (Size) count * (type == INT8OID ? sizeof(int64) : get_typlen(type));
    ArrayType *array;

    if (count == 0)
        return PointerGetDatum(construct_empty_array(type));
    array = palloc(ARR_OVERHEAD_NONULLS(1) + bytes);
    *array = (ArrayType){.ndim = 1, .elemtype = type};
    SET_VARSIZE(array, ARR_OVERHEAD_NONULLS(1) + bytes);
    ARR_DIMS(array)[0] = count;
    ARR_LBOUND(array)[0] = 1;
    memcpy(ARR_DATA_PTR(array), items, bytes);
    return PointerGetDatum(array);
}
