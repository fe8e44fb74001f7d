/*
 * The cell of each sample in a chunk: the twin of terrain/scanning/locating.py.
 *
 * Only the nodes of a coarse mesh are projected onto the lattice. Between them a sample's place is
 * interpolated, and the nodes' differences bound the error of that. The samples that come within
 * the bound of a side go back to Python for their coordinates, and are projected after all. So the
 * answer is always that of cell_at, and a raster in another system needs few points carried over.
 */
#include "grid.h"
#include "kernels.h"

#define UNSURE (-1)
#define SPARE_NODES 2 /* on each side of the mesh, for the differences */
#define SAFETY 1.25
#define LEAST_ERROR 1e-4 /* covers rounding, and the width within which a point lies on a side */
#define REMEMBERED 2048

/* Keeps u and v positive, and diamonds too far apart for the mesh to bridge. */
#define DIAMOND_GAP (1 << 26)

/* Columns count from the chunk's left, and rows from its top. */
typedef struct Layout
{
    int64_t width, height;
    int64_t stride, band;  /* columns from knot to knot; rows that have the same knots */
    int64_t start;         /* the column of the first knot and of the first node, at most 0 */
    int64_t across, down;  /* samples from node to node */
    int64_t columns, rows; /* of nodes, with the spare ones */
} Layout;

/* The sides of all cells lie on the lines where u = 2x − y, v = 2y − x or their sum is whole. */
typedef struct Node
{
    double u, v;
    double clearance; /* in the quadrangle after it: how near to a half each must be to be sure */
} Node;

static Node
project(const Grid *grid, double x, double y)
{
    Spot spot;

    if (grid->solid && !(fabs(x) <= 720 && fabs(y) <= 90))
        return (Node){NAN, NAN};
    spot = grid->solid ? locate_on_solid(grid, x, y) : locate_on_plane(grid, x, y);
    if (!(fabs(spot.x) < 6 * PLANE_REACH && fabs(spot.y) < 6 * PLANE_REACH))
        return (Node){NAN, NAN};
    x = spot.x / 6 + DIAMOND_GAP * (spot.diamond + 1.0);
    y = spot.y / 6 + DIAMOND_GAP * (spot.diamond + 1.0);
    return (Node){2 * x - y, 2 * y - x};
}

static inline double
largest(double u, double v)
{
    return GREATEST(GREATEST(fabs(u), fabs(v)), fabs(u + v));
}

/*
 * The most that interpolating from a node to the next can be off. A smooth bend costs an eighth of
 * the second difference, and a crease less than half of the largest third difference near it.
 */
static double
error_after(const Node *node, int64_t step)
{
    double u[4], v[4], third = 0;

    for (int k = 0; k < 4; k++)
    {
        u[k] = node[(k - 2) * step].u - 2 * node[(k - 1) * step].u + node[k * step].u;
        v[k] = node[(k - 2) * step].v - 2 * node[(k - 1) * step].v + node[k * step].v;
        if (isnan(u[k]))
            return 1;
        if (k > 0)
            third = GREATEST(third, largest(u[k] - u[k - 1], v[k] - v[k - 1]));
    }
    return GREATEST(largest(u[1], v[1]), largest(u[2], v[2])) / 8 + third / 2;
}

static void
make_mesh(const Grid *grid, const Layout *at, const double *x, const double *y, Node *nodes)
{
    int64_t width = at->columns;

    for (int64_t k = 0; k < width * at->rows; k++)
        nodes[k] = project(grid, x[k], y[k]);
    for (int64_t row = SPARE_NODES; row < at->rows - SPARE_NODES - 1; row++)
    {
        Node *node = &nodes[row * width + SPARE_NODES];
        double left = error_after(node, width);

        for (; node < &nodes[(row + 1) * width - SPARE_NODES - 1]; node++)
        {
            double top = error_after(node, 1), bottom = error_after(node + width, 1);
            double right = error_after(node + 1, width);

            node->clearance =
                0.5 - LEAST_ERROR - SAFETY * (GREATEST(top, bottom) + GREATEST(left, right));
            left = right;
        }
    }
}

/* Of a sample, a number that is the same for those in one cell of one diamond; or UNSURE. */
static inline int64_t
estimate(const Node *before, double share)
{
    double u = before[0].u + share * (before[1].u - before[0].u);
    double v = before[0].v + share * (before[1].v - before[0].v);
    int64_t below_u, below_v, below_w;
    double off_middle;

    if (before->clearance <= 0)
        return UNSURE;
    below_u = u, below_v = v, below_w = u + v;
    off_middle = GREATEST(fabs(u - below_u - 0.5), fabs(v - below_v - 0.5));
    if (GREATEST(off_middle, fabs(u + v - below_w - 0.5)) >= before->clearance)
        return UNSURE;
    return (uint64_t) (below_u + below_w + 2) / 3 << 32 | (uint64_t) (below_v + below_w + 2) / 3;
}

/* For each band of rows, which knots lie in or beside a box. The last of a band never does. */
static bool *
mark_knots(const Layout *at, const int64_t *boxes, int64_t count, int64_t knots)
{
    const int64_t *left = boxes, *top = left + count, *right = top + count, *bottom = right + count;
    bool *is_wanted = calloc(knots, at->height / at->band + 1);

    for (int64_t k = 0; is_wanted && k < count; k++)
    {
        int first = (int) (left[k] - at->start) / (int) at->stride;
        int last = (int) (right[k] - 1 - at->start) / (int) at->stride + 1;

        for (int band = (int) top[k] / (int) at->band; band * at->band < bottom[k]; band++)
            memset(&is_wanted[band * knots + first], true, last - first + 1);
    }
    return is_wanted;
}

/*
 * List the knots of each row, and the samples between two that may differ: their columns and
 * estimates, and where each row's end. Returns how many are UNSURE, whose places it lists too.
 */
KERNEL
estimate_cells(const uint8_t *grid, const int64_t *layout, const int64_t *boxes, int64_t count,
               const double *node_x, const double *node_y, int32_t *columns, int64_t *estimates,
               int64_t *row_ends, int64_t *unsure_columns, int64_t *unsure_rows)
{
    const Layout at = *(const Layout *) layout;
    int knots = (at.width - 1 - at.start) / at.stride + 3, knots_a_node = at.across / at.stride;
    bool *is_wanted = mark_knots(&at, boxes, count, knots);
    Node *nodes = malloc(at.columns * (at.rows + 1) * sizeof(Node));
    int64_t listed = 0, unsure = 0;
    double per_sample = 1.0 / at.across;

    if (!is_wanted || !nodes)
        return free(is_wanted), free(nodes), OUT_OF_MEMORY;
    make_mesh((const Grid *) grid, &at, node_x, node_y, nodes);
    for (int64_t row = 0; row < at.height; row++)
    {
        const bool *wants = &is_wanted[row / at.band * knots];
        const Node *above = &nodes[(row / at.down + SPARE_NODES) * at.columns + SPARE_NODES];
        const Node *below = above + at.columns;
        Node *line = &nodes[at.columns * at.rows];
        double share = (double) (row % at.down) / at.down;
        int64_t first = listed;

        for (int k = 0; k < at.columns - 2 * SPARE_NODES; k++)
            line[k] = (Node){above[k].u + share * (below[k].u - above[k].u),
                             above[k].v + share * (below[k].v - above[k].v), above[k].clearance};
        for (int knot = 0, node = 0, past = 0; knot < knots; knot++)
        {
            if (wants[knot])
            {
                int column = at.start + knot * at.stride;
                int64_t here = estimate(&line[node], past * at.stride * per_sample);

                if (knot > 0 && wants[knot - 1]
                    && (here != estimates[listed - 1] || here == UNSURE))
                    for (int back = at.stride - 1; back > 0; back--)
                    {
                        int offset = (past ? past : knots_a_node) * at.stride - back;

                        columns[listed] = column - back;
                        estimates[listed++] = estimate(&line[node - !past], offset * per_sample);
                    }
                columns[listed] = column;
                estimates[listed++] = here;
            }
            if (++past == knots_a_node)
                node++, past = 0;
        }
        for (int64_t k = first; k < listed; k++)
            if (estimates[k] == UNSURE)
                unsure_columns[unsure] = columns[k], unsure_rows[unsure++] = row;
        row_ends[row] = listed;
    }
    free(is_wanted), free(nodes);
    return unsure;
}

static int64_t
estimated_cell(const Grid *grid, int64_t estimate)
{
    int64_t i = estimate >> 32, j = estimate & UINT32_MAX;
    int gaps = (i + DIAMOND_GAP / 2) / DIAMOND_GAP;

    i -= gaps * DIAMOND_GAP, j -= gaps * DIAMOND_GAP;
    return encode_position(grid, (Position){gaps - 1, 6 * i, 6 * j});
}

static int64_t
position_of(int64_t cell, const int64_t *cells, int64_t count)
{
    const int64_t *found = cells;

    for (; count > 1; count -= count / 2)
        found += found[count / 2] <= cell ? count / 2 : 0;
    return count && *found == cell ? found - cells : -1;
}

/* Each row asks for the same few as the last, so answers are kept by a hash of the question. */
typedef struct Remembered
{
    int64_t question, answer;
} Remembered;

static inline Remembered *
slot_for(Remembered *table, int64_t question)
{
    return &table[(uint64_t) question * UINT64_C(0x9E3779B97F4A7C15)
                  / (UINT64_MAX / REMEMBERED + 1)];
}

/* Finish estimate_cells, given the coordinates of the unsure samples. Returns how many cuts. */
KERNEL
cut_rows(const uint8_t *grid, const int64_t *layout, const int32_t *columns, int64_t *ids,
         const int64_t *row_ends, const double *x, const double *y, const int64_t *cells,
         int64_t cell_count, int64_t *cuts, int64_t *owners)
{
    const Layout at = *(const Layout *) layout;
    Remembered estimated[REMEMBERED] = {0}, positions[REMEMBERED] = {{NO_CELL, -1}};
    int64_t count = 0;

    for (int64_t k = 0; k < row_ends[at.height - 1]; k++)
    {
        Remembered *known = slot_for(estimated, ids[k]);

        if (ids[k] == UNSURE)
            ids[k] = grid_cell_at((const Grid *) grid, *x++, *y++);
        else
        {
            if (known->question != ids[k])
                *known = (Remembered){ids[k], estimated_cell((const Grid *) grid, ids[k])};
            ids[k] = known->answer;
        }
    }
    for (int64_t row = 0, k = 0; row < at.height; row++)
    {
        int64_t end = row_ends[row], next_knot = k;

        cuts[count] = row * at.width, owners[count++] = -1;
        for (; k < end; k++)
        {
            bool is_last = k + 1 == end || columns[k + 1] > columns[k] + at.stride;
            Remembered *known = slot_for(positions, ids[k]);
            int64_t cut = row * at.width + GREATEST(columns[k], 0), owner;

            if (known->question != ids[k])
                *known = (Remembered){ids[k], position_of(ids[k], cells, cell_count)};
            owner = is_last ? -1 : known->answer;
            if (owner != owners[count - 1] && columns[k] < at.width)
            {
                count += cut != cuts[count - 1];
                cuts[count - 1] = cut, owners[count - 1] = owner;
            }
            if (k < next_knot)
                continue;
            next_knot = !is_last && columns[k + 1] == columns[k] + 1 ? k + at.stride : k + 1;
            if (!is_last && ids[next_knot] == ids[k])
                k = next_knot - 1;
        }
    }
    return count;
}
