/* Small sums on numbers and points. A point is a unit vector, or (x, y, 0) on a plane. */
#ifndef HEXDB_ARITHMETIC_H
#define HEXDB_ARITHMETIC_H

#include <math.h>

#define PI 3.14159265358979323846

/* Unlike fmin and fmax, these compile to one instruction. */
#define LEAST(a, b) ((a) < (b) ? (a) : (b))
#define GREATEST(a, b) ((a) > (b) ? (a) : (b))

#define ALWAYS_INLINE inline __attribute__((always_inline))

typedef struct Vector
{
    double x, y, z;
} Vector;

static inline double
dot(Vector a, Vector b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline Vector
plus(Vector a, Vector b, double times)
{
    return (Vector) {a.x + times * b.x, a.y + times * b.y, a.z + times * b.z};
}

static inline Vector
minus(Vector a, Vector b)
{
    return (Vector) {a.x - b.x, a.y - b.y, a.z - b.z};
}

static inline Vector
cross(Vector a, Vector b)
{
    return (Vector) {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static inline Vector
unit(Vector a)
{
    double length = sqrt(dot(a, a));

    return (Vector) {a.x / length, a.y / length, a.z / length};
}

#endif
