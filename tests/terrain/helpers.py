"""Small rasters made on the spot, and terrain sampled the way the loader does it."""

from dataclasses import fields
from functools import cache
from types import SimpleNamespace

import numpy as np
import rasterio
import shapely
from rasterio.transform import Affine

from hexdb.grid.arrays import distinct
from hexdb.grid.ids import BLOCK_SHIFT
from hexdb.grid.regions import select
from hexdb.sources.rasters.opening import open_tiles
from hexdb.sources.tables.headings import Field, Request
from hexdb.sources.tables.reading import read_tables
from hexdb.sources.tables.rows import Rows
from hexdb.terrain import Sampled
from hexdb.terrain.rasters.layer import NearbyParts, RasterLayer
from hexdb.terrain.vectors.layer import VectorLayer, VectorLayers


def north_up(west, north, step):
    return Affine(step, 0, west, 0, -step, north)


def write(path, values, transform, crs="EPSG:4326", *, scale=1, offset=0, unit=None, **options):
    bands = np.asarray(values).reshape(-1, *np.shape(values)[-2:])
    count, height, width = bands.shape
    options = {"driver": "GTiff", "count": count, "height": height, "width": width, **options}
    with rasterio.open(path, "w", dtype=bands.dtype, crs=crs, transform=transform, **options) as f:
        f.write(bands)
        if (scale, offset) != (1, 0):
            f.scales, f.offsets = [scale] * count, [offset] * count
        if unit:
            f.units = [unit] * count
    return path


def pixel_centers(transform, shape):
    rows, columns = np.indices(shape) + 0.5
    a, b, c, d, e, f = transform[:6]
    return a * columns + b * rows + c, d * columns + e * rows + f


@cache
def blocks(grid, region=None):
    """The cells of each block of a region, which may be a box."""
    selection = select(grid.surface, shapely.box(*region) if isinstance(region, tuple) else region)
    return [cells for block in selection.blocks() if len(cells := selection.cells(block))]


def survey(terrain, grid, region=None):
    """Every part of a region with its terrain. Edges are those between two of its cells."""
    batches = blocks(grid, region)
    cells = np.sort(np.concatenate(batches))
    terrain.check(grid)
    return survey_cells(terrain, grid, cells, batches)


def survey_cells(terrain, grid, cells, batches):
    asked, answers = [], []
    for batch in batches:
        edges = distinct(grid.cell_edges(batch))
        ends = grid.edge_cells(edges)
        edges = edges[np.isin(ends[:, 0], batch) & np.isin(ends[:, 1], cells)]
        asked.append((batch, edges, distinct(grid.cell_corners(batch))))
        answers.append(terrain.sample(grid, *asked[-1]))
    ids, order = zip(
        *(np.unique(np.concatenate(kind), return_index=True) for kind in zip(*asked, strict=True)),
        strict=True,
    )
    found = SimpleNamespace(cells=ids[0], edges=ids[1], corners=ids[2])
    for name in COLUMNS:
        kind = 1 if name.startswith("by_") else 2 if name.startswith("corner") else 0
        setattr(found, name, np.concatenate([getattr(a, name) for a in answers])[order[kind]])
    found.ends = np.searchsorted(found.cells, grid.edge_cells(found.edges))
    found.x, found.y = grid.center(found.cells)
    return found


COLUMNS = [field.name for field in fields(Sampled)]
HEIGHTS = [name for name in COLUMNS if "elevation" in name]


def assert_same(first, second, names=COLUMNS, atol=0):
    for name in names:
        expected = getattr(second, name).astype(float)
        np.testing.assert_allclose(getattr(first, name), expected, 0, atol, err_msg=name)


def raster_layer(source, stat="mean", crs=None, **options):
    return RasterLayer(open_tiles(source, crs, None), stat, **options)


def layer_values(layer, grid, region=None):
    batches = blocks(grid, region)
    layer.check(grid)
    return np.concatenate(batches), np.concatenate(
        [layer.sample(NearbyParts(grid, b)) for b in batches]
    )


class SomeParts:
    """A map of some IDs, or of any."""

    def __init__(self, ids=None):
        self.ids = ids

    def blocks(self, kind):
        return np.unique(self.ids >> BLOCK_SHIFT).tolist()

    def in_block(self, kind, block):
        return np.sort(self.ids[self.ids >> BLOCK_SHIFT == block])

    def has(self, kind, ids):
        return np.full(len(ids), True) if self.ids is None else np.isin(ids, self.ids)


def vector_layer(source, grid, parts=None, *, values=None, stat=None, kind=None, **request):
    """The layer after all of a source's rows, with its `values` by ID and its `classes`."""
    request = Request(**{"fields": (Field(),), **request})
    rows = Rows(request, grid.crs)
    layer = VectorLayer(rows.fields[0], stat, kind, kind or "cell")
    layers = VectorLayers([layer], grid, SomeParts(parts))
    for batch in rows.read(read_tables(source, request, values)):
        layers.add(batch)
    layer.bad.sort()
    layer.values, layer.classes = {}, layer.reader.classes
    for piece in layers.pieces(lambda *_: None):
        layer.values |= zip(piece.parts.tolist(), piece.values.tolist(), strict=True)
    return layer
