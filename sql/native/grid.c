/*
 * The look-up of hexdb/grid/, where lattice.py and projections.py explain each step.
 *
 * For scattered points a mispredicted branch costs as much as a sine, so choices that depend on
 * the point are made by arithmetic. Rounding differs from Python's by far less than a tie's width.
 */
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
#define BOX_DEGREES 2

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

typedef struct Angle
{
    double sin;
    double cos;
} Angle;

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
    uint32 nearest = (weights[0] >= enough) | (weights[1] >= enough) << 1
        | (weights[2] >= enough) << 2;
    int64 lowest = PG_INT64_MAX;

    for (; nearest != 0; nearest &= nearest - 1)
    {
        int k = pg_rightmost_one_pos32(nearest);
        int along_x = (k + (a > b)) / 2;
        int64 id = encode(grid, (Position) {spot.diamond, i + along_x, j + k - along_x});

        lowest = Min(lowest, id);
    }
    return lowest;
}

/* The projections */

/* A whole degree from a table, turned by the rest: as exact as sin and cos, and much quicker. */
static inline Angle
angle_of(double degrees)
{
    static Angle wholes[2 * 360 + 1];
    Angle *whole;
    int place;
    double rest;
    double square;
    double sine;
    double versine;

    if (unlikely(fabs(degrees) > 360))
        return (Angle) {sin(degrees * RADIANS_PER_DEGREE), cos(degrees * RADIANS_PER_DEGREE)};
    place = (int) (degrees + 360.5);
    whole = &wholes[place];
    if (unlikely(whole->cos == 0)) /* No cosine of a double is 0, so it is not yet filled in. */
        *whole = (Angle) {
            sin((place - 360) * RADIANS_PER_DEGREE), cos((place - 360) * RADIANS_PER_DEGREE),
        };
    rest = (degrees - (place - 360)) * RADIANS_PER_DEGREE;
    square = rest * rest;
    sine = rest - rest * square * (1.0 / 6 - square * (1.0 / 120));
    versine = square / 2 - square * square * (1.0 / 24 - square * (1.0 / 720));
    return (Angle) {
        whole->sin + (whole->cos * sine - whole->sin * versine),
        whole->cos - (whole->sin * sine + whole->cos * versine),
    };
}

/* The direction of a place from the center. Returns its length, which is 1 or a little less. */
static inline double
from_coordinates(bool is_ellipsoid, double lon, double lat, double point[3])
{
    Angle east = angle_of(lon);
    Angle north = angle_of(lat);
    double s = north.sin * north.sin;

    point[0] = east.cos * north.cos;
    point[1] = east.sin * north.cos;
    point[2] = north.sin;
    if (is_ellipsoid)
        point[2] *= 0.9955300884366168 + 2.985081774983443e-06 * s + s * s
            * (1.0801494961503602e-08 + 4.251642121410944e-11 * s + 1.7906353222353157e-13 * s * s);
    return sqrt(north.cos * north.cos + point[2] * point[2]);
}

/* Walk from a face to the one that holds a point, and give the point's weights on its vertices. */
static inline int
find_face(const Solid *solid, int face, const double point[3], double weights[3])
{
    for (;;)
    {
        const double (*rows)[3] = solid->face_weights[face];
        double a = rows[0][0] * point[0] + rows[0][1] * point[1] + rows[0][2] * point[2];
        double b = rows[1][0] * point[0] + rows[1][1] * point[1] + rows[1][2] * point[2];
        double c = rows[2][0] * point[0] + rows[2][1] * point[1] + rows[2][2] * point[2];
        double least = Min(Min(a, b), c);

        weights[0] = a;
        weights[1] = b;
        weights[2] = c;
        if (least > -1e-14)
            return face;
        face = solid->faces_opposite[face][least == a ? 0 : least == b ? 1 : 2];
    }
}

/* The face at the middle of the box of coordinates that holds a place, found on first use. */
static inline int
guess_face(const Solid *solid, double lon, double lat)
{
    static uint8 faces[lengthof(SOLIDS)][180 / BOX_DEGREES + 1][720 / BOX_DEGREES + 1];
    int row = (int) ((lat + 90) / BOX_DEGREES);
    int column = fabs(lon) <= 360 ? (int) ((lon + 360) / BOX_DEGREES) : 0;
    uint8 *face_plus_one = &faces[solid - SOLIDS][row][column];

    if (unlikely(*face_plus_one == 0))
    {
        double point[3];
        double weights[3];

        from_coordinates(false, (column + 0.5) * BOX_DEGREES - 360, (row + 0.5) * BOX_DEGREES - 90,
                         point);
        *face_plus_one = 1 + find_face(solid, 0, point, weights);
    }
    return *face_plus_one - 1;
}

/* From the weights of a point of this length to the flat weights of the last two vertices. */
static inline void
flatten_equal_area(const Solid *solid, double length, double weights[3])
{
    int rank_1 = (weights[1] >= weights[0]) + (weights[1] > weights[2]);
    int rank_2 = (weights[2] >= weights[0]) + (weights[2] >= weights[1]);
    double low = Min(Min(weights[0], weights[1]), weights[2]);
    double high = Max(Max(weights[2], weights[1]), weights[0]);
    double middle = weights[0] + weights[1] + weights[2] - high - low;

    /* A frame with the nearest vertex on the z axis and the next in the plane y = 0. */
    double x = solid->sin_edge * (middle + solid->cos_angle * low);
    double y = solid->sin_edge * solid->sin_angle * low;
    double z = high + solid->cos_edge * (middle + low);

    /* sin_at_d and cap_to_d, each times a factor that spares a root or a division. */
    double from_a_squared = x * x + y * y + 1e-100;
    double sin_at_d = sqrt(from_a_squared - y * y * (solid->cos_half_edge * solid->cos_half_edge));
    double cap_to_d = sin_at_d - x * solid->cos_half_edge;
    double out = sqrt(from_a_squared * sin_at_d / (length * (length + z) * cap_to_d));
    double area = asin(Min(Max(y / from_a_squared * cap_to_d, -1), 1));
    double flat_low = out / (3 * solid->triangle_area) * area;
    double by_rank[3] = {flat_low, (out - flat_low) / 2, 1 - (out + flat_low) / 2};

    weights[1] = by_rank[rank_1];
    weights[2] = by_rank[rank_2];
}

static Spot
locate_on_solid(const Grid *grid, double lon, double lat)
{
    double point[3];
    double weights[3];
    double scale = grid->frequency;
    double length = from_coordinates(grid->is_ellipsoid, lon, lat, point);
    int face = find_face(grid->solid, guess_face(grid->solid, lon, lat), point, weights);

    if (grid->is_equal_area)
        flatten_equal_area(grid->solid, length, weights);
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
