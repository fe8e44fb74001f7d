/* The look-up of hexdb/grid/, where lattice.py and projections.py explain each step. */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "executor/spi.h"
#include "port/pg_bitutils.h"
#include "utils/builtins.h"

#include "grid.h"
#include "tables.h"

#define EARTH_RADIUS_M 6371007.181
#define MAX_FREQUENCY (1 << 23)
#define PLANE_REACH 11000000
#define FIRST_PLANE_ID (1 << 15)
#define NEGATIVE_DIGITS 0xAAAAAA
#define SLOT_BITS 3
#define NO_INTEGER PG_INT32_MIN
#define RADIANS_PER_DEGREE (M_PI / 180)

/* A cell, in whole lattice steps within a diamond. */
typedef struct Position
{
    int diamond;
    int i;
    int j;
} Position;

/* Any point, in lattice steps within a diamond. */
typedef struct Spot
{
    int diamond;
    double x;
    double y;
} Spot;

/* Reading a grid */

static bool
read_column(HeapTuple row, TupleDesc columns, const char *name, Oid type, Datum *value)
{
    int number = SPI_fnumber(columns, name);
    bool is_null = true;

    if (number > 0 && SPI_gettypeid(columns, number) == type)
        *value = SPI_getbinval(row, columns, number, &is_null);
    return !is_null;
}

static const char *
read_text(HeapTuple row, TupleDesc columns, const char *name)
{
    Datum value = 0;

    return read_column(row, columns, name, TEXTOID, &value) ? TextDatumGetCString(value) : "";
}

static int32
read_integer(HeapTuple row, TupleDesc columns, const char *name)
{
    Datum value = 0;

    return read_column(row, columns, name, INT4OID, &value) ? DatumGetInt32(value) : NO_INTEGER;
}

static double
read_float(HeapTuple row, TupleDesc columns, const char *name)
{
    Datum value = 0;

    return read_column(row, columns, name, FLOAT8OID, &value) ? DatumGetFloat8(value) : NAN;
}

static inline bool
is_positive(double value)
{
    return value > 0 && isfinite(value);
}

bool
grid_from_row(HeapTuple row, TupleDesc columns, Grid *grid)
{
    const char *shape = read_text(row, columns, "shape");
    const char *projection = read_text(row, columns, "projection");
    double radius_m = read_float(row, columns, "radius_m");

    *grid = (Grid) {
        .srid = read_integer(row, columns, "srid"),
        .frequency = read_integer(row, columns, "frequency"),
        .is_equal_area = strcmp(projection, "equal_area") == 0,
        .is_ellipsoid = radius_m == EARTH_RADIUS_M,
        .side = read_float(row, columns, "side"),
        .origin_x = read_float(row, columns, "origin_x"),
        .origin_y = read_float(row, columns, "origin_y"),
    };
    if (strcmp(shape, "plane") == 0)
        return is_positive(grid->side) && is_positive(read_float(row, columns, "meters_per_unit"))
            && grid->frequency == NO_INTEGER;

    for (size_t k = 0; k < lengthof(SOLIDS); k++)
        if (strcmp(shape, SOLIDS[k].name) == 0)
            grid->solid = &SOLIDS[k];
    if (grid->solid == NULL || grid->frequency < 1 || grid->frequency > MAX_FREQUENCY)
        return false;
    grid->bits = pg_ceil_log2_32(grid->frequency);
    return is_positive(radius_m) && (grid->is_equal_area || strcmp(projection, "gnomonic") == 0);
}

/* The lattice */

static inline int64
spread(int64 bits)
{
    bits = (bits | bits << 16) & INT64CONST(0x0000FFFF0000FFFF);
    bits = (bits | bits << 8) & INT64CONST(0x00FF00FF00FF00FF);
    bits = (bits | bits << 4) & INT64CONST(0x0F0F0F0F0F0F0F0F);
    bits = (bits | bits << 2) & INT64CONST(0x3333333333333333);
    return (bits | bits << 1) & INT64CONST(0x5555555555555555);
}

static inline int64
join(int bits, int diamond, int i, int j)
{
    return ((int64) (diamond + 1) << 2 * bits | spread(i) | spread(j) << 1) << SLOT_BITS;
}

static int64
encode_plane(Position at)
{
    int i = (at.i + NEGATIVE_DIGITS) ^ NEGATIVE_DIGITS;
    int j = (at.j + NEGATIVE_DIGITS) ^ NEGATIVE_DIGITS;

    return FIRST_PLANE_ID + ((spread(i) | spread(j) << 1) << SLOT_BITS);
}

static Position
cross(const Grid *grid, Position at, int side)
{
    const int *seam = grid->solid->seams[at.diamond][side];
    const int (*turn)[2] = TURNS[seam[1]];

    return (Position) {
        seam[0],
        turn[0][0] * at.i + turn[0][1] * at.j + grid->frequency * seam[2],
        turn[1][0] * at.i + turn[1][1] * at.j + grid->frequency * seam[3],
    };
}

/* The ID of a cell in its diamond or on the rim, which another diamond may own. */
static int64
encode(const Grid *grid, Position at)
{
    const Solid *solid = grid->solid;
    int size = grid->frequency;

    if (solid == NULL)
        return encode_plane(at);
    if ((at.i == 0 || at.i == size) && (at.j == 0 || at.j == size))
    {
        int corner = at.j == 0 ? at.i / size : 3 - at.i / size;
        int rank = solid->vertex_ranks[solid->diamonds[at.diamond][corner]];
        bool is_acute = rank < solid->diamond_count && solid->acute[rank];

        return join(grid->bits, rank, is_acute ? size - 1 : 0, 0);
    }
    if (at.j == size)
        at = cross(grid, at, 2);
    else if (solid->acute[at.diamond] ? at.i == 0 : at.i == size)
        at = cross(grid, at, solid->acute[at.diamond] ? 3 : 1);
    return join(grid->bits, at.diamond, at.i - solid->acute[at.diamond], at.j);
}

static inline int
rhombus(const Grid *grid, double x)
{
    return grid->solid ? Min(Max((int) x, 0), grid->frequency - 1) : (int) floor(x);
}

/* Of a triangle's cells, that with the largest weight; in a tie, that with the lowest ID. */
static int64
nearest_cell(const Grid *grid, Spot spot)
{
    int i = rhombus(grid, spot.x);
    int j = rhombus(grid, spot.y);
    double a = spot.x - i;
    double b = spot.y - j;
    double weights[3] = {1 - Max(a, b), fabs(a - b), Min(a, b)};
    double tie_width = grid->solid ? grid->frequency * 1e-12 : 1e-7;
    double enough = Max(Max(weights[0], weights[1]), weights[2]) - tie_width;
    Position cells[3] = {
        {spot.diamond, i, j},
        {spot.diamond, i + (a > b), j + (a <= b)},
        {spot.diamond, i + 1, j + 1},
    };
    int64 lowest = PG_INT64_MAX;

    for (int k = 0; k < 3; k++)
        if (weights[k] >= enough)
        {
            int64 id = encode(grid, cells[k]);

            lowest = Min(lowest, id);
        }
    return lowest;
}

/* The projections */

static void
from_coordinates(const Grid *grid, double lon, double lat, double point[3])
{
    double up = sin(lat * RADIANS_PER_DEGREE);
    double out = cos(lat * RADIANS_PER_DEGREE);

    if (grid->is_ellipsoid)
    {
        double s = up * up;
        double length;

        up *= (((1.7906353222353157e-13 * s + 4.251642121410944e-11) * s + 1.0801494961503602e-08)
               * s + 2.985081774983443e-06) * s + 0.9955300884366168;
        length = sqrt(up * up + out * out);
        up /= length;
        out /= length;
    }
    point[0] = cos(lon * RADIANS_PER_DEGREE) * out;
    point[1] = sin(lon * RADIANS_PER_DEGREE) * out;
    point[2] = up;
}

static inline int
least_of(const double weights[3])
{
    int k = weights[1] < weights[0];

    return weights[2] < weights[k] ? 2 : k;
}

/* The face that holds a point, and the point's weights on its vertices. */
static int
find_face(const Solid *solid, const double point[3], double weights[3])
{
    int face = solid->face_guesses[(int) (1.99 * point[0] + 2)][(int) (1.99 * point[1] + 2)]
                                  [(int) (1.99 * point[2] + 2)];

    for (;;)
    {
        int least;

        for (int k = 0; k < 3; k++)
        {
            const double *row = solid->face_weights[face][k];

            weights[k] = row[0] * point[0] + row[1] * point[1] + row[2] * point[2];
        }
        least = least_of(weights);
        if (weights[least] > -1e-14)
            return face;
        face = solid->faces_opposite[face][least];
    }
}

static void
flatten_equal_area(const Solid *solid, double weights[3])
{
    int low = least_of(weights);
    int high = (low + 1 + (weights[(low + 2) % 3] > weights[(low + 1) % 3])) % 3;
    int middle = 3 - low - high;

    /* A frame with the nearest vertex on the z axis and the next in the plane y = 0. */
    double x = solid->sin_edge * (weights[middle] + solid->cos_angle * weights[low]);
    double y = solid->sin_edge * solid->sin_angle * weights[low];
    double z = weights[high] + solid->cos_edge * (weights[middle] + weights[low]);
    double sin_from_a = sqrt(x * x + y * y) + 1e-100;
    double sin_turn = y / sin_from_a;
    double cos_at_d = sin_turn * solid->cos_half_edge;
    double sin_at_d = sqrt(1 - cos_at_d * cos_at_d);
    double cap_to_d = 1 - x / sin_from_a * solid->cos_half_edge / sin_at_d;
    double out = sin_from_a / sqrt((1 + z) * cap_to_d);

    weights[low] = out * asin(sin_turn * sin_at_d * cap_to_d) / (3 * solid->triangle_area);
    weights[middle] = (out - weights[low]) / 2;
    weights[high] = 1 - (out + weights[low]) / 2;
}

static Spot
locate_on_solid(const Grid *grid, double lon, double lat)
{
    double point[3];
    double weights[3];
    double scale = grid->frequency;
    int face;

    from_coordinates(grid, lon, lat, point);
    face = find_face(grid->solid, point, weights);
    if (grid->is_equal_area)
        flatten_equal_area(grid->solid, weights);
    else
        scale /= weights[0] + weights[1] + weights[2];
    return (Spot) {
        face / 2,
        scale * (weights[1] + weights[2] * (1 - face % 2)),
        scale * (weights[2] + weights[1] * (face % 2)),
    };
}

static Spot
locate_on_plane(const Grid *grid, double x, double y)
{
    double difference = 4 * (x - grid->origin_x) / grid->side;
    double total = 12 * (y - grid->origin_y) / (grid->side * sqrt(3));

    return (Spot) {0, (total + difference) / 12, (total - difference) / 12};
}

int64
grid_cell_at(const Grid *grid, double x, double y)
{
    Spot spot;

    if (grid->solid)
    {
        if (!(isfinite(x) && fabs(y) <= 90))
            return NO_CELL;
        spot = locate_on_solid(grid, x, y);
    }
    else
    {
        spot = locate_on_plane(grid, x, y);
        if (!(fabs(spot.x) < PLANE_REACH && fabs(spot.y) < PLANE_REACH))
            return NO_CELL;
    }
    return nearest_cell(grid, spot);
}
