"""Draw every grid for docs/grids.md, and print its table of spreads. Needs the bench extra."""

from pathlib import Path

import numpy as np
import shapely
from h3.api import numpy_int as h3
from matplotlib.figure import Figure

from hexdb.grid import Grid, hexagon, parallelogram, rectangle, sphere
from hexdb.grid.solids import SOLIDS
from hexdb.grid.surfaces import PROJECTIONS
from hexdb.view.plot import cameras, save
from hexdb.view.plot.overlays import INK, Page

IMAGES = Path(__file__).parent.parent / "docs" / "images"
H3_RESOLUTION = 4


def draw_globes() -> None:
    figure = Figure(figsize=(10, 7.6), dpi=110, layout="constrained")
    for row, shape in zip(figure.subplots(3, 4), SOLIDS, strict=True):
        for axes, projection in zip(row, PROJECTIONS, strict=True):
            grid = Grid(8 if shape == "icosahedron" else 16, shape=shape, projection=projection)
            camera = cameras.globe(sphere.EARTH_RADIUS_M, 20, 30 if shape != "tetrahedron" else 10)
            cells = grid.cell_at(*camera.pixels(420))
            is_hexagon = grid.sides(cells) == 6
            ratio = np.where(is_hexagon, grid.area_m2(grid.cells())[_index(grid, cells)], np.nan)
            shown = {"extent": camera.bounds, "origin": "lower"}
            image = axes.imshow(
                np.log2(ratio / grid.surface.hexagon_area_m2),
                "RdBu_r",
                vmin=-1.5,
                vmax=1.5,
                **shown,
            )
            axes.imshow(
                np.where(is_hexagon | (cells == 0), np.nan, 0.3), "Wistia", vmin=0, vmax=1, **shown
            )
            Page(axes, camera, grid).lines(grid.boundary(grid.edges()), color=INK, linewidth=0.4)
            axes.set_axis_off()
            axes.set_title(f"{shape}, {projection}", fontsize=10, y=1)
    bar = figure.colorbar(image, ax=figure.axes, shrink=0.4, label="Area, against the mean hexagon")
    bar.set_ticks([-1, 0, 1], labels=["½", "1", "2"])
    save(figure, IMAGES / "grids.png")


def draw_boards() -> None:
    figure = Figure(figsize=(10, 3.2), dpi=100, layout="constrained")
    grid = Grid(shape="plane", side=1)
    boards = {
        "hexagon(2)": hexagon(2),
        "rectangle(6, 4)": rectangle(6, 4),
        "parallelogram(4, 3)": parallelogram(4, 3),
    }
    for axes, (title, board) in zip(figure.subplots(1, 3), boards.items(), strict=True):
        cells = grid.cells(region=board)
        for shape, x, y, q, r in zip(
            grid.boundary(cells), *grid.center(cells), *grid.axial(cells), strict=True
        ):
            axes.fill(*shapely.get_coordinates(shape).T, color="#f4f1ea", ec=INK, lw=0.6)
            axes.text(x, y, f"{q}, {r}", ha="center", va="center", fontsize=8)
        axes.set(aspect="equal", title=title)
        axes.set_axis_off()
    save(figure, IMAGES / "boards.png")


def print_table() -> None:
    print("| grid | cells | spacing | largest / smallest hexagon |\n| --- | ---: | ---: | ---: |")
    for shape, solid in SOLIDS.items():
        for projection in PROJECTIONS:
            frequency = min(512, solid.max_kinked_frequency) if projection == "kinked" else 512
            found = Grid(frequency, shape=shape, projection=projection).summary()
            spacings = np.array([found.min_spacing_m, found.max_spacing_m]) / found.spacing_m
            ratio = found.max_area_m2 / found.min_area_m2
            _print_row(f"{shape} `{projection}`", found.cells, spacings, ratio)

    cells = h3.uncompact_cells(h3.get_res0_cells(), H3_RESOLUTION)
    areas = np.array([h3.cell_area(cell, "rads^2") for cell in cells if not h3.is_pentagon(cell)])
    lat, lon = np.array([h3.cell_to_latlng(cell) for cell in cells]).T
    order, points = np.argsort(cells), sphere.to_vectors(lon, lat, authalic=False)
    rings = [h3.grid_ring(cell, 1) for cell in cells]
    here = np.repeat(np.arange(len(cells)), list(map(len, rings)))
    there = order[np.searchsorted(cells[order], np.concatenate(rings))]
    spacing = (2 * 4 * np.pi / (len(cells) - 2) / 3**0.5) ** 0.5
    spacings = sphere.arc(points[:, here], points[:, there]) / spacing
    _print_row(f"H3, resolution {H3_RESOLUTION}", len(cells), spacings, areas.max() / areas.min())


def _print_row(name, count, spacings, ratio) -> None:
    spread = f"{spacings.min() - 1:+.1%} to {spacings.max() - 1:+.1%}".replace("-", "−")
    print(f"| {name} | {count:,} | {spread} | {ratio:.3f} |")


def _index(grid, cells):
    return grid.index(np.where(cells == 0, grid.cells()[0], cells))


if __name__ == "__main__":
    draw_globes()
    draw_boards()
    print_table()
