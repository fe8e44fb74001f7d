#include "postgres.h"

#include "fmgr.h"
#include "lib/stringinfo.h"
#include "utils/array.h"

#include "ewkb.h"

#ifdef WORDS_BIGENDIAN
#define EWKB_OWN_ORDER 0
#else
#define EWKB_OWN_ORDER 1
#endif
#define EWKB_POINT 1
#define EWKB_LINE 2
#define EWKB_POLYGON 3
#define EWKB_MULTI 3 /* added to one of those */
#define EWKB_HAS_SRID 0x20000000
#define EWKB_FLAGS 0xE0000000

/* The order, the type, an SRID and two counts. */
#define MAX_HEADER_SIZE 17

static bool
take(StringInfo bytes, void *value, int size)
{
    if (bytes->len - bytes->cursor < size)
        return false;
    memcpy(value, bytes->data + bytes->cursor, size);
    bytes->cursor += size;
    return true;
}

bool
read_point(bytea *ewkb, int32 grid_srid, double *x, double *y)
{
    StringInfoData bytes = {.data = VARDATA_ANY(ewkb), .len = VARSIZE_ANY_EXHDR(ewkb)};
    uint8 order;
    uint32 type;
    int32 srid = grid_srid;

    return take(&bytes, &order, sizeof(order)) && order == EWKB_OWN_ORDER
           && take(&bytes, &type, sizeof(type)) && (type & ~EWKB_FLAGS) == EWKB_POINT
           && (!(type & EWKB_HAS_SRID) || take(&bytes, &srid, sizeof(srid))) && srid == grid_srid
           && take(&bytes, x, sizeof(*x)) && take(&bytes, y, sizeof(*y));
}

static inline char *
put(char *next, const void *value, size_t size)
{
    return (char *) memcpy(next, value, size) + size;
}

static inline char *
put_number(char *next, uint32 number)
{
    return put(next, &number, sizeof(number));
}

/* The SRID is left out if it is 0. */
static inline char *
put_header(char *next, uint32 type, int32 srid)
{
    *next++ = EWKB_OWN_ORDER;
    return srid ? put_number(put_number(next, type | EWKB_HAS_SRID), srid) : put_number(next, type);
}

bytea *
write_point(Coordinates point, int32 srid)
{
    bytea *ewkb = palloc(VARHDRSZ + MAX_HEADER_SIZE + sizeof(point));
    char *end = put(put_header(VARDATA(ewkb), EWKB_POINT, srid), &point, sizeof(point));

    SET_VARSIZE(ewkb, end - (char *) ewkb);
    return ewkb;
}

bytea *
write_shape(const Shape *shape, Kind kind, int32 srid)
{
    if (kind == KIND_CORNER)
        return write_point(shape->points[0], srid);

    uint32 type = kind == KIND_CELL ? EWKB_POLYGON : EWKB_LINE;
    const Coordinates *points = shape->points;
    Size size = VARHDRSZ + MAX_HEADER_SIZE;

    for (int k = 0; k < shape->piece_count; k++)
        size += MAX_HEADER_SIZE + shape->sizes[k] * sizeof(Coordinates);

    bytea *ewkb = palloc(size);
    char *next = VARDATA(ewkb);

    if (shape->piece_count > 1)
        next = put_number(put_header(next, type + EWKB_MULTI, srid), shape->piece_count);
    for (int k = 0; k < shape->piece_count; points += shape->sizes[k++])
    {
        next = put_header(next, type, shape->piece_count > 1 ? 0 : srid);
        if (kind == KIND_CELL)
            next = put_number(next, 1); /* ring */
        next = put_number(next, shape->sizes[k]);
        next = put(next, points, shape->sizes[k] * sizeof(Coordinates));
    }
    SET_VARSIZE(ewkb, next - (char *) ewkb);
    return ewkb;
}
