"""Steps, lines, rings and disks, by arithmetic on the unfolded solid: nothing is searched.

Coordinates here count whole lattice steps. On a flat lattice the steps between two cells are the
largest difference in x, y or x − y; on a solid they are the least such count over the images of
hexdb.grid.unfolding. sql/10_grid/ranges.sql gives the same answers.
"""

from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from hexdb.errors import InputError
from hexdb.grid.arrays import Bools, Ints
from hexdb.grid.lattice import Lattice, Position, SolidLattice
from hexdb.grid.solids import DIRECTIONS
from hexdb.grid.unfolding import LONGEST_STRIP, unfold

MAX_CELLS = 50_000_000
"""The most that one call returns. Any single line is shorter."""

_ID_BITS = 53
_RINGS_AT_ONCE = 1 << (63 - _ID_BITS)  # a ring's number and a cell make one key to sort by
_CELLS_AT_ONCE = 1 << 15
_ALONG_SIDE = np.roll(DIRECTIONS, -2, axis=0)


class _Runs(NamedTuple):
    """Straight rows of cells, each a piece of a ring."""

    ring: Ints
    diamond: Ints
    first: Ints
    step: Ints
    length: Ints


def steps(lattice: Lattice, a: Ints, b: Ints) -> Ints:
    """The fewest moves from each cell of `a` to that of `b`."""
    counts = np.empty_like(a)
    for start in range(0, len(a), _CELLS_AT_ONCE):
        some = slice(start, start + _CELLS_AT_ONCE)
        counts[some] = _norm(_offsets(lattice, a[some], b[some])).min(axis=1)
    return counts


def line(lattice: Lattice, a: Ints, b: Ints) -> tuple[Ints, Ints]:
    """The straightest of the shortest paths from `a` to `b`, both included, as (row, cells)."""
    # Drawn from the lower ID, a line holds the same cells in both directions.
    low, high = np.minimum(a, b), np.maximum(a, b)
    lengths = steps(lattice, low, high)
    _check_size(int(lengths.sum()) + len(a), "Ask for fewer lines at a time.")
    face, origin = _locate(lattice, low)
    image, offset = _straightest(lattice, low, high)
    cells = [a[:0]]
    for row, place in _in_batches(lengths + 1):
        done = np.where(a[row] > b[row], lengths[row] - place, place)[:, None]
        whole = np.maximum(lengths[row], 1)[:, None]
        points = origin[row] + (2 * offset[row] * done + whole) // (2 * whole)
        cells.append(_cells_on_strip(lattice, face[row], image[row], points))
    return np.repeat(np.arange(len(a)), lengths + 1), np.concatenate(cells)


def ring(lattice: Lattice, cells: Ints, k: int) -> tuple[Ints, Ints]:
    """The cells exactly k steps from each cell, as (row, cells), by row and ID."""
    k = _capped(lattice, k)
    radii = range(k, k + 1)
    if not isinstance(lattice, SolidLattice):
        _check_size(len(cells) * 6 * k)
    elif len(cells) * 6 * k > MAX_CELLS:  # a wide ring shrinks again on the far side
        for size in accumulate(runs.length.sum() for _, runs in _all_runs(lattice, cells, radii)):
            _check_size(size)
    row, found, _ = _rings(lattice, cells, radii)
    return row, found


def disk(lattice: Lattice, cells: Ints, k: int) -> tuple[Ints, Ints, Ints]:
    """The cells within k steps of each cell, as (row, cells, steps), by row, steps and ID."""
    k = _capped(lattice, k)
    size = 3 * k * (k + 1) + 1
    if isinstance(lattice, SolidLattice):
        size = min(size, len(lattice.solid.diamonds) * lattice.frequency**2 + 2)
    _check_size(len(cells) * size)
    return _rings(lattice, cells, range(k + 1))


def _capped(lattice: Lattice, k: int) -> int:
    """No two cells of a solid are over three face sides apart, so wider rings are all empty."""
    return min(k, 3 * lattice.frequency + 1) if isinstance(lattice, SolidLattice) else k


def _check_size(
    cells: int, hint: str = "Use a smaller radius, a coarser grid or fewer cells at a time."
) -> None:
    if cells > MAX_CELLS:
        raise InputError(f"The answer could hold {cells:,} cells; the most is {MAX_CELLS:,}.", hint)


def _locate(lattice: Lattice, cells: Ints) -> tuple[Ints, Ints]:
    """Each cell's face, and its (x, y) there."""
    diamond, x, y = lattice.decode(cells)
    return 2 * diamond + (x < y), np.stack([x, y], axis=-1) // 6


def _cells_at(lattice: Lattice, diamond: Ints, points: Ints) -> Ints:
    return lattice.encode(Position(diamond, 6 * points[:, 0], 6 * points[:, 1]))


def _axes(points: Ints) -> Ints:
    """x, y and x − y, along the first axis. Faces and hexagons are boxes in these three."""
    x, y = points[..., 0], points[..., 1]
    return np.stack([x, y, x - y])


def _norm(offsets: Ints) -> Ints:
    return np.maximum.reduce(np.abs(_axes(offsets)))


def _face_box(face: Ints, frequency: int) -> tuple[Ints, Ints]:
    low = np.zeros((3, *face.shape), np.int64)
    low[2] = -frequency * (face & 1)
    return low, low + frequency


def _in_face(face: Ints, points: Ints, frequency: int) -> Bools:
    low, high = _face_box(face, frequency)
    axes = _axes(points)
    return np.asarray(((low <= axes) & (axes <= high)).all(axis=0))


def _in_batches(counts: Ints) -> Iterator[tuple[Ints, Ints]]:
    """Like arrays.ragged_range, but a few items at a time."""
    ends = np.cumsum(counts)
    total = counts.sum()
    for start in range(0, total, _CELLS_AT_ONCE):
        item = np.arange(start, min(start + _CELLS_AT_ONCE, total))
        run = np.searchsorted(ends, item, side="right")
        yield run, item - ends[run] + counts[run]


def _offsets(lattice: Lattice, a: Ints, b: Ints) -> Ints:
    """From each of `a` to every image of `b`, in the frame of `a`."""
    (start, origin), (end, target) = _locate(lattice, a), _locate(lattice, b)
    if not isinstance(lattice, SolidLattice):
        return (target - origin)[:, None]
    flat = unfold(lattice.solid)
    images = flat.images_of[start, end]
    targets = flat.carry_back(start[:, None], images, target[:, None], lattice.frequency)
    return targets - origin[:, None]


def _straightest(lattice: Lattice, a: Ints, b: Ints) -> tuple[Ints, Ints]:
    """The image of `b` at the fewest steps and then the least length, and the offset to it.

    The straight line to that image stays on its strip: had it passed a vertex on the wrong side,
    the way around the other side would be shorter.
    """
    offsets = _offsets(lattice, a, b)
    best = np.lexsort([(_axes(offsets) ** 2).sum(axis=0), _norm(offsets)])[:, 0]
    offset = offsets[np.arange(len(a)), best]
    if not isinstance(lattice, SolidLattice):
        return best, offset
    start, end = _locate(lattice, a)[0], _locate(lattice, b)[0]
    return unfold(lattice.solid).images_of[start, end, best], offset


def _cells_on_strip(lattice: Lattice, start: Ints, image: Ints, points: Ints) -> Ints:
    """The cells at points that lie somewhere on the strip from a face to one of its images."""
    if not isinstance(lattice, SolidLattice):
        return _cells_at(lattice, start // 2, points)
    flat = unfold(lattice.solid)
    for _ in range(LONGEST_STRIP):
        face = flat.face[start, image]
        carried = flat.carry(start, image, points, lattice.frequency)
        if (placed := _in_face(face, carried, lattice.frequency)).all():
            return _cells_at(lattice, face // 2, carried)
        image = np.where(placed, image, flat.parent[start, image])
    raise AssertionError("a line left its strip of faces")


def _rings(lattice: Lattice, cells: Ints, radii: range) -> tuple[Ints, Ints, Ints]:
    """The ring of each radius around each cell, as (row, cells, steps)."""
    sizes, found = np.zeros(len(cells) * len(radii), np.int64), [cells[:0]]
    for some, runs in _all_runs(lattice, cells, radii):
        keys = _sorted_keys(lattice, runs)
        sizes[some] = np.bincount(keys >> _ID_BITS, minlength=len(some))
        found.append(keys & (1 << _ID_BITS) - 1)
    row, place = np.divmod(np.arange(len(sizes)), len(radii))
    return np.repeat(row, sizes), np.concatenate(found), np.repeat(radii.start + place, sizes)


def _all_runs(lattice: Lattice, cells: Ints, radii: range) -> Iterator[tuple[Ints, _Runs]]:
    """A few rings at a time: their numbers, counted by cell and radius, and their runs."""
    faces, centers = _locate(lattice, cells)
    count = len(cells) * len(radii)
    for start in range(0, count, _RINGS_AT_ONCE):
        some = np.arange(start, min(start + _RINGS_AT_ONCE, count))
        row, place = np.divmod(some, len(radii))
        yield some, _ring_runs(lattice, faces[row], centers[row], radii.start + place)


def _sorted_keys(lattice: Lattice, runs: _Runs) -> Ints:
    """Each ring's number with each of its cells, once: runs share the cells on a face's rim."""
    batches = [runs.ring[:0]]
    for run, place in _in_batches(runs.length):
        points = runs.first[run] + place[:, None] * runs.step[run]
        batches.append(runs.ring[run] << _ID_BITS | _cells_at(lattice, runs.diamond[run], points))
    keys = np.concatenate(batches)
    keys.sort()
    return keys[np.diff(keys, prepend=0) != 0]


def _ring_runs(lattice: Lattice, face: Ints, center: Ints, radius: Ints) -> _Runs:
    hexagons = _hexagons(np.arange(len(face)), face // 2, center, radius)
    if not isinstance(lattice, SolidLattice):
        return hexagons
    # Until it reaches a vertex of the solid, a ring is a plain hexagon, at most one seam away.
    vertices = lattice.frequency * lattice.solid.face_corners[face]
    bent = _norm(vertices - center[:, None]).min(axis=1) <= radius
    if not bent.any():
        return hexagons
    plain = hexagons._replace(length=hexagons.length * ~bent[hexagons.ring])
    pieces = _bent_runs(lattice, face[bent], center[bent], radius[bent])
    pieces = pieces._replace(ring=np.flatnonzero(bent)[pieces.ring])
    return _Runs(*map(np.concatenate, zip(plain, pieces, strict=True)))


def _hexagons(ring: Ints, diamond: Ints, center: Ints, radius: Ints) -> _Runs:
    """The six sides of flat rings. That of radius 0 has one side, of one cell."""
    return _Runs(
        ring.repeat(6),
        diamond.repeat(6),
        (center[:, None] + radius[:, None, None] * DIRECTIONS).reshape(-1, 2),
        np.tile(_ALONG_SIDE, (len(ring), 1)),
        np.maximum(radius[:, None], [1, 0, 0, 0, 0, 0]).ravel(),
    )


def _bent_runs(lattice: SolidLattice, start: Ints, center: Ints, radius: Ints) -> _Runs:
    """In each image of each face, the flat ring, less what another image brings nearer."""
    flat, frequency = unfold(lattice.solid), lattice.frequency
    images = np.arange(flat.face.shape[1])
    centers = flat.carry(start[:, None], images, center[:, None], frequency)
    low, high = _face_box(flat.face[start], frequency)
    reached = np.maximum(low - _axes(centers), _axes(centers) - high).max(axis=0) <= radius[:, None]
    ring, image = np.nonzero(reached)
    face = flat.face[start[ring], image]
    sides = _hexagons(ring, face // 2, centers[ring, image], radius[ring])
    ring, face = sides.ring, face.repeat(6)

    begin, end = _stretch_within(sides, *_face_box(face[:, None], frequency))
    rivals = _axes(centers[ring[:, None], flat.images_of[start[ring], face]])
    inner = radius[ring, None] - 1
    side, begin, end = _gaps(begin, end, *_stretch_within(sides, rivals - inner, rivals + inner))
    first = sides.first[side] + begin[:, None] * sides.step[side]
    return _Runs(ring[side], sides.diamond[side], first, sides.step[side], end - begin)


def _stretch_within(runs: _Runs, low: Ints, high: Ints) -> tuple[Ints, Ints]:
    """The places [begin, end) at which each run is in each box of its row; (0, 0) if at none."""
    first, slope = _axes(runs.first)[..., None], _axes(runs.step)[..., None]
    below, above = low - first, high - first
    length = runs.length[:, None]
    begin = np.select([slope > 0, slope < 0], [below, -above], 0).max(axis=0).clip(0, None)
    end = np.select([slope > 0, slope < 0], [above + 1, 1 - below], length).min(axis=0)
    beside = ((slope == 0) & ((below > 0) | (above < 0))).any(axis=0)
    met = (begin < end) & ~beside
    return begin * met, end * met


def _gaps(begin: Ints, end: Ints, cut_begin: Ints, cut_end: Ints) -> tuple[Ints, Ints, Ints]:
    """What is left of each row's stretch when its cuts are taken out, as (row, begin, end)."""
    order = np.argsort(cut_begin, axis=1)
    cut_begin, cut_end = (np.take_along_axis(cut, order, axis=1) for cut in (cut_begin, cut_end))
    begins = np.maximum.accumulate(np.hstack([begin, cut_end]), axis=1)
    ends = np.hstack([np.minimum(cut_begin, end), end])
    left = begins < ends
    return np.nonzero(left)[0], begins[left], ends[left]
