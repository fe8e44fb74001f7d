/* Trigonometry in degrees, from small tables that are filled on first use. */
#ifndef HEXDB_ANGLES_H
#define HEXDB_ANGLES_H

#include <stdbool.h>

#include "arithmetic.h"

#define RADIANS_PER_DEGREE (PI / 180)
#define TANGENT_STEPS 64
#define MAX_ANGLES 16

typedef struct Angle
{
    double sin;
    double cos;
} Angle;

/* A whole degree from a table, turned by the rest: as exact as sin and cos, and much quicker. */
static inline Angle
angle_of(double degrees)
{
    static Angle wholes[2 * 360 + 1];
    Angle *whole;
    int index;
    double rest;
    double square;
    double sine;
    double versine;

    if (fabs(degrees) > 360)
        return (Angle) {sin(degrees * RADIANS_PER_DEGREE), cos(degrees * RADIANS_PER_DEGREE)};
    index = (int) (degrees + 360.5);
    whole = &wholes[index];
    if (whole->cos == 0) /* No cosine of a double is 0, so it is not yet filled in. */
        *whole = (Angle) {
            sin((index - 360) * RADIANS_PER_DEGREE),
            cos((index - 360) * RADIANS_PER_DEGREE),
        };
    rest = (degrees - (index - 360)) * RADIANS_PER_DEGREE;
    square = rest * rest;
    sine = rest - rest * square * (1.0 / 6 - square * (1.0 / 120));
    versine = square / 2 - square * square * (1.0 / 24 - square * (1.0 / 720));
    return (Angle) {
        whole->sin + (whole->cos * sine - whole->sin * versine),
        whole->cos - (whole->sin * sine + whole->cos * versine),
    };
}

/* Of at most 30°, in radians, by series alone. */
static inline Angle
small_angle(double radians)
{
    double s = radians * radians;
    double sine = 1.0 / 120 - s * (1.0 / 5040)
                  + s * s * (1.0 / 362880 - s * (1.0 / 39916800) + s * s * (1.0 / 6227020800));
    double versine = 1.0 / 24 - s * (1.0 / 720)
                     + s * s
                           * (1.0 / 40320 - s * (1.0 / 3628800)
                              + s * s * (1.0 / 479001600 - s * (1.0 / 87178291200)));

    return (Angle) {radians - radians * s * (1.0 / 6 - s * sine), 1 - s * (0.5 - s * versine)};
}

/*
 * atan2 of up to MAX_ANGLES pairs, by a table too: the nearest tangent in it, and a series for the
 * rest. The table is read in a loop of its own, so that a compiler vectorizes the other two.
 */
static ALWAYS_INLINE void
degrees_of_each(int count, const double *y, const double *x, double *restrict degrees)
{
    static double wholes[TANGENT_STEPS + 1];
    int nearest[MAX_ANGLES];

    if (wholes[TANGENT_STEPS] == 0)
        for (int k = 0; k <= TANGENT_STEPS; k++)
            wholes[k] = atan((double) k / TANGENT_STEPS) / RADIANS_PER_DEGREE;
    for (int k = 0; k < count; k++)
    {
        double across = fabs(x[k]) + 1e-300;
        double up = fabs(y[k]);
        double small = LEAST(across, up);
        double large = GREATEST(across, up);

        nearest[k] = (int) (small / large * TANGENT_STEPS + 0.5);

        double tangent = (double) nearest[k] / TANGENT_STEPS;
        double rest = (small - large * tangent) / (large + small * tangent);
        double square = rest * rest;

        rest -= rest * square * (1.0 / 3 - square * (1.0 / 5 - square * (1.0 / 7)));
        degrees[k] = rest * (1 / RADIANS_PER_DEGREE);
    }
    for (int k = 0; k < count; k++)
        degrees[k] += wholes[nearest[k]];
    for (int k = 0; k < count; k++)
    {
        double angle = fabs(45 - copysign(45, fabs(x[k]) - fabs(y[k])) - degrees[k]);

        degrees[k] = copysign(fabs(90 - copysign(90, x[k] + 0.0) - angle), y[k]);
    }
}

static inline double
degrees_of(double y, double x)
{
    double degrees;

    degrees_of_each(1, &y, &x, &degrees);
    return degrees;
}

#endif
