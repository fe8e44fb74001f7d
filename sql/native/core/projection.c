/*
 * Between coordinates and spots on the lattice. hexdb/grid/projections.py explains each step.
 *
 * For scattered points a mispredicted branch costs as much as a sine, so choices that depend on
 * the point are made by arithmetic. Rounding differs from Python's by far less than a tie's width.
 */
#include <string.h>

#include "angles.h"
#include "grid.h"
#include "tables.h"

#define BOX_DEGREES 2

/* A unit vector this near a pole or the antimeridian was meant to be on it. */
#define ROUNDING 2e-14

const Solid *
solid_named(const char *shape)
{
    for (int k = 0; k < SOLID_COUNT; k++)
        if (strcmp(shape, SOLIDS[k].name) == 0)
            return &SOLIDS[k];
    return NULL;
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
        point[2] *= 0.9955300884366168 + 2.985081774983443e-06 * s
                    + s * s
                          * (1.0801494961503602e-08 + 4.251642121410944e-11 * s
                             + 1.7906353222353157e-13 * s * s);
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
        double least = LEAST(LEAST(a, b), c);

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
    static uint8_t faces[SOLID_COUNT][180 / BOX_DEGREES + 1][720 / BOX_DEGREES + 1];
    int row = (int) ((lat + 90) / BOX_DEGREES);
    int column = fabs(lon) <= 360 ? (int) ((lon + 360) / BOX_DEGREES) : 0;
    uint8_t *face_plus_one = &faces[solid - SOLIDS][row][column];

    if (*face_plus_one == 0)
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
    double low = LEAST(LEAST(weights[0], weights[1]), weights[2]);
    double high = GREATEST(GREATEST(weights[2], weights[1]), weights[0]);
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
    double area = asin(LEAST(GREATEST(y / from_a_squared * cap_to_d, -1), 1));
    double flat_low = out / (3 * solid->triangle_area) * area;
    double by_rank[3] = {flat_low, (out - flat_low) / 2, 1 - (out + flat_low) / 2};

    weights[1] = by_rank[rank_1];
    weights[2] = by_rank[rank_2];
}

Spot
locate_on_solid(const Grid *grid, double lon, double lat)
{
    double point[3];
    double weights[3];
    double scale = 6 * grid->frequency;
    double length = from_coordinates(grid->is_ellipsoid, lon, lat, point);
    int face = find_face(grid->solid, guess_face(grid->solid, lon, lat), point, weights);

    if (grid->is_equal_area)
        flatten_equal_area(grid->solid, length, weights);
    else
        scale /= weights[0] + weights[1] + weights[2];
    return (Spot){
        face / 2,
        scale * (weights[1] + weights[2] * (1 - face % 2)),
        scale * (weights[2] + weights[1] * (face % 2)),
    };
}

Spot
locate_on_plane(const Grid *grid, double x, double y)
{
    double difference = 4 * (x - grid->origin_x) / grid->side;
    double total = 12 * (y - grid->origin_y) / (grid->side * sqrt(3));

    return (Spot){0, (total + difference) / 2, (total - difference) / 2};
}

/* The weights of some points on the vertices of their faces, from the lowest up. */
typedef struct Weights
{
    double low[MAX_SPOTS];
    double middle[MAX_SPOTS];
    double high[MAX_SPOTS];
} Weights;

/* From flat weights of this total to those on the sphere, in a loop that a compiler vectorizes. */
static inline void
inflate_equal_area(const Solid *solid, double total, int count, Weights *restrict weights)
{
    double cos_half_edge = solid->cos_half_edge;

    for (int k = 0; k < count; k++)
    {
        double out = 2 * weights->middle[k] + weights->low[k];
        Angle area = small_angle(3 * solid->triangle_area * weights->low[k] / (out + 1e-100));

        /* The ray from the nearest vertex, not yet of unit length. */
        double x = area.cos - cos_half_edge;
        double y = area.sin;
        double square = x * x + y * y;
        double sin_at_d = sqrt(square - y * y * (cos_half_edge * cos_half_edge));
        double cap = out * out * (sin_at_d - x * cos_half_edge) / (total * total * sin_at_d);
        double scale = sqrt(cap * (2 - cap) / square) * (1 / (solid->sin_angle * solid->sin_edge));

        weights->low[k] = scale * y;
        weights->middle[k] = scale * (solid->sin_angle * x - solid->cos_angle * y);
        weights->high[k] = 1 - cap - solid->cos_edge * (weights->middle[k] + weights->low[k]);
    }
}

static inline Vector
vector_of(const double xyz[3])
{
    return (Vector){xyz[0], xyz[1], xyz[2]};
}

static void
points_on_solid(const Grid *grid, int count, const Spot *spots, Vector *points)
{
    double size = 6 * grid->frequency;
    const double *vertices[MAX_SPOTS][3]; /* in the order of their weights */
    Weights weights;

    for (int k = 0; k < count; k++)
    {
        Spot at = spots[k];

        if (LEAST(at.x, at.y) < 0 || GREATEST(at.x, at.y) > size)
            at = fold_spot(grid, at);

        bool is_upper = at.x < at.y;
        double lead = (at.x - at.y + fabs(at.x - at.y)) / 2; /* of x over y, or 0 */
        double a = size - at.y - lead;
        double b = lead + is_upper * at.x;
        double c = at.y - is_upper * at.x;
        int rank_a = (a > b) + (a > c);
        int rank_b = (b >= a) + (b > c);
        const double (*face)[3] = grid->solid->face_vertices[2 * at.diamond + is_upper];

        vertices[k][rank_a] = face[0];
        vertices[k][rank_b] = face[1];
        vertices[k][3 - rank_a - rank_b] = face[2];
        weights.low[k] = LEAST(LEAST(a, b), c);
        weights.high[k] = GREATEST(GREATEST(c, b), a);
        weights.middle[k] = size - weights.low[k] - weights.high[k];
    }
    if (grid->is_equal_area)
        inflate_equal_area(grid->solid, size, count, &weights);
    for (int k = 0; k < count; k++)
    {
        Vector point = plus((Vector){0, 0, 0}, vector_of(vertices[k][0]), weights.low[k]);

        point = plus(point, vector_of(vertices[k][1]), weights.middle[k]);
        point = plus(point, vector_of(vertices[k][2]), weights.high[k]);
        points[k] = grid->is_equal_area ? point : unit(point);
    }
}

void
points_at(const Grid *grid, int count, const Spot *spots, Vector *points)
{
    if (grid->solid)
        points_on_solid(grid, count, spots, points);
    else
        for (int k = 0; k < count; k++)
            points[k] =
                (Vector){grid->origin_x + grid->side * (spots[k].x - spots[k].y) / 4,
                         grid->origin_y + grid->side * sqrt(3) * (spots[k].x + spots[k].y) / 12, 0};
}

static inline double
snapped(double value)
{
    return fabs(value) < ROUNDING ? 0 : value;
}

_Static_assert(2 * MAX_SPOTS <= MAX_ANGLES, "each point takes two angles");

static ALWAYS_INLINE void
to_coordinates(const Grid *grid, int count, const Vector *points, Coordinates *places)
{
    double rises[2 * MAX_SPOTS]; /* of each longitude, and then its latitude */
    double runs[2 * MAX_SPOTS];
    double degrees[2 * MAX_SPOTS];

    if (!grid->solid)
    {
        for (int k = 0; k < count; k++)
            places[k] = (Coordinates){points[k].x, points[k].y};
        return;
    }
    for (int k = 0; k < count; k++)
    {
        double x = snapped(points[k].x);
        double y = snapped(points[k].y);
        double z = snapped(points[k].z);
        double s = z * z;

        if (grid->is_ellipsoid)
            z *= 1.0044899813830868 - 3.039055777123156e-06 * s
                 + s * s
                       * (1.6283682131045453e-08 - 1.0928184047756555e-10 * s
                          + 8.071283478007871e-13 * s * s);
        rises[2 * k] = y;
        runs[2 * k] = x;
        rises[2 * k + 1] = z;
        runs[2 * k + 1] = sqrt(x * x + y * y);
    }
    degrees_of_each(2 * count, rises, runs, degrees);
    memcpy(places, degrees, count * sizeof(Coordinates));
}

Coordinates
coordinates_of(const Grid *grid, Vector point)
{
    Coordinates place;

    to_coordinates(grid, 1, &point, &place);
    return place;
}

void
places_at(const Grid *grid, int count, const Spot *spots, Coordinates *places)
{
    Vector points[MAX_SPOTS];

    points_at(grid, count, spots, points);
    to_coordinates(grid, count, points, places);
}

double
bearing_between(const Grid *grid, Vector from, Vector to)
{
    Vector way = minus(to, from);
    double across = from.x * from.x + from.y * from.y;
    double degrees;

    if (!grid->solid)
        degrees = degrees_of(way.x, way.y);
    else if (across < ROUNDING * ROUNDING)
        degrees = from.z > 0 ? 180 : 0;
    else
        degrees = degrees_of(from.x * way.y - from.y * way.x,
                             across * way.z - from.z * (from.x * way.x + from.y * way.y));
    return (int64_t) ((degrees + 360) * 1e9 + 0.5) % INT64_C(360000000000) / 1e9;
}

double
meters_between(const Grid *grid, Vector from, Vector to)
{
    Vector way = minus(to, from);
    double chord = sqrt(dot(way, way));

    return grid->meters_per_unit * (grid->solid ? 2 * asin(LEAST(chord / 2, 1)) : chord);
}
