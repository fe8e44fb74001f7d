"""Pictures, checked by the colors at known places."""

import numpy as np
import pyproj
import pytest
import shapely
from matplotlib import colormaps
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.image import imread

import hexdb
from hexdb.errors import InputError, NotFoundError
from hexdb.view.plot.overlays import ROUTE_COLORS

SMALL = {"width_px": 400}
R = 6_371_007.181


def color_at(figure, x, y):
    """The painted cell under a point of the page."""
    [image] = figure.axes[0].images
    left, right, bottom, top = image.get_extent()
    pixels = image.get_array()
    row, column = (y - bottom) / (top - bottom), (x - left) / (right - left)
    return pixels[int(row * pixels.shape[0]), int(column * pixels.shape[1])]


def is_sea(color):
    return color[3] == 1 and color[2] > color[0]


def legend(figure):
    return [text.get_text() for text in figure.axes[0].get_legend().get_texts()]


@pytest.mark.parametrize(
    ("options", "page"),
    [
        ({}, pyproj.Proj(proj="eqearth", R=R)),
        ({"view": "world", "center": (150, 0)}, pyproj.Proj(proj="eqearth", R=R, lon_0=150)),
        ({"center": (30, -80)}, pyproj.Proj(proj="ortho", R=R, lon_0=30, lat_0=-80)),
    ],
)
def test_land_and_sea_lie_where_they_should(earth, options, page):
    figure = earth.plot(**options, **SMALL)
    for land in [(134, -25), (25, -25), (90, -82)]:
        assert not is_sea(color_at(figure, *page(*land)))
    for sea in [(179.9, -55), (-179.9, -55), (-15, -30)]:
        assert is_sea(color_at(figure, *page(*sea)))
    assert figure.axes[0].images[0].get_array()[0, 0, 3] == 0


def test_a_regional_map_across_180_fills_the_picture(load):
    stored = load(hexdb.Grid(300), region=shapely.box(175, -20, 185, -12))
    axes = stored.plot(**SMALL).axes[0]
    assert axes.images[0].get_array()[..., 3].mean() > 0.75
    assert "180°" in [label.get_text() for label in axes.get_xticklabels()]


def test_a_map_of_all_but_a_hole_shows_the_world(load):
    region = shapely.box(-180, -90, 180, 90) - shapely.box(0, 0, 50, 50)
    assert load(hexdb.Grid(8), region=region).plot(**SMALL).axes[0].get_xlim()[1] > 2.5 * R


def test_layers_of_every_kind_of_part(load, tx):
    grid = hexdb.Grid(shape="plane", side=1)
    board = hexdb.connect(tx).map(load(grid, region=hexdb.hexagon(4)).name)
    cells = grid.cell_from_axial([0, 2], [0, 0])
    board.ingest("heat", (cells, [10, 30]))
    figure = board.plot(layer="heat", colormap="magma", limits=(10, 50), **SMALL)
    assert color_at(figure, *grid.center(cells[1])).tolist() == list(colormaps["magma"](0.5))
    assert color_at(figure, -3, 0)[:3].tolist() == list(to_rgb("#dcdcdc"))

    board.ingest("soil", (cells, ["$and$", "clay"]))
    assert sorted(legend(board.plot(layer="soil", **SMALL))) == ["$and$", "clay"]
    board.ingest("flow", (grid.cell_edges(cells[0]), range(6)))
    assert len(board.plot(layer="flow", **SMALL).axes[0].collections[0].get_segments()) == 6
    board.ingest("load", (grid.cell_corners(cells[0]), range(6)))
    assert len(board.plot(layer="load", **SMALL).axes[0].collections[0].get_offsets()) == 6


def scale(figure):
    figure.draw_without_rendering()
    [bar] = figure.axes[0].child_axes
    return bar.get_ylabel(), [label.get_text() for label in bar.get_yticklabels()]


def test_a_scale_names_its_slice_and_has_plain_numbers(load, tx):
    grid = hexdb.Grid(shape="plane", side=1)
    board = hexdb.connect(tx).map(load(grid, region=hexdb.hexagon(4)).name)
    cells = grid.cell_from_axial([0, 2], [0, 0])
    board.ingest("air", (cells, [1013.11, 1013.14]), time="2030-06-01")
    board.ingest("air", (cells, [1020, 1010]), time="2030-06-02")
    figure = board.plot(layer="air", as_of="2030-06-01T18:00", **SMALL)
    assert color_at(figure, 0, 0).tolist() == list(colormaps["viridis"](0.0))
    label, ticks = scale(figure)
    assert (label, {tick[:6] for tick in ticks}) == ("air, 2030-06-01 00:00 UTC", {"1013.1"})
    assert scale(board.plot(layer="air", **SMALL))[0] == "air, 2030-06-02 00:00 UTC"
    with pytest.raises(NotFoundError, match="Its first is at 2030-06-01"):
        board.plot(layer="air", as_of="2029-01-01")


def test_long_distances_are_scaled_in_kilometers(earth):
    costs = earth.cost_surface((0, 0), max_cost=5e5)
    label, ticks = scale(earth.plot(layer=costs, limits=(0, 6e5), **SMALL))
    assert (label, ticks[-1]) == ("Cost (km)", "600")


def test_routes_bands_and_the_marks_that_count(earth, tx):
    earth = hexdb.connect(tx).map(earth.name)
    earth.add_wall(shapely.LineString([(-40, 0), (-40, 20)]), scenario="storm")
    routes = {
        "Pacific": earth.route((150, 30), (-130, 30), profile="ship"),
        "Channel": earth.route((2.35, 48.85), (-1.9, 52.5), profile="walk"),
    }
    bands = earth.reach_bands(earth.cell_at(80, -30), [1e6, 2e6], profile="ship")
    figure = earth.plot(routes=routes, bands=bands, **SMALL)
    assert legend(figure) == [
        "Up to 1,000 km",
        "Up to 2,000 km",
        f"Pacific: {routes['Pacific'].length_m / 1000:,.0f} km",
        "Channel: unreachable",
    ]
    assert not is_sea(color_at(figure, *pyproj.Proj(proj="eqearth", R=R)(80, -30)))
    [line] = [line for line in figure.axes[0].lines if line.get_color() == ROUTE_COLORS[0]]
    assert np.nanmax(np.abs(np.diff(line.get_xdata()))) < 1e5  # no streak across the map
    assert legend(earth.plot(scenarios="storm", **SMALL)) == ["Wall"]


def drawn(figure, label):
    """The points of the line that has a label in the legend."""
    axes = figure.axes[0]
    handle = axes.get_legend().legend_handles[legend(figure).index(label)]
    [line] = [
        line
        for line in axes.lines
        if (line.get_color(), line.get_lw(), line.get_ls())
        == (handle.get_color(), handle.get_lw(), handle.get_ls())
    ]
    return line.get_xydata()[np.isfinite(line.get_xdata())]


def test_walls_and_roads_are_drawn_on_their_own_lines(load, tx):
    grid = hexdb.Grid(shape="plane", side=1)
    board = hexdb.connect(tx).map(load(grid, region=hexdb.hexagon(4)).name)
    board.add_wall([(0.3, -4), (0.3, 4)])
    board.add_road([(-4, 1), (-1, 2)], "distance", cost_per_m=0.5, scenario="plan")
    board.add_road([(1, 1), (4, 2)], "walk", speed_kmh=9, access="ends")
    figure = board.plot(scenarios="plan", **SMALL)
    assert drawn(figure, "Wall")[:, 0] == pytest.approx(0.3, abs=0.01)
    assert set(drawn(figure, "Wall on the lattice")[:, 0].round(6)) == {0.5, 1}
    assert drawn(figure, "Road").tolist() == [[-4, 1], [-1, 2]]
    assert drawn(figure, "Ferry, canal or tunnel").tolist() == [[1, 1], [4, 2]]

    board.remove_marks(everything=True)
    board.add_marks(grid.edge_at(0, 0.8), "wall")
    figure = board.plot(**SMALL)
    assert legend(figure) == ["Ferry, canal or tunnel", "Wall"]
    assert drawn(figure, "Wall")[:, 1] == pytest.approx(3**0.5 / 2)


def test_a_wall_across_180_does_not_go_round_the_globe(earth, tx):
    earth = hexdb.connect(tx).map(earth.name)
    earth.add_wall(shapely.LineString([(170, 0), (190, 0)]), scenario="storm")
    x, y = drawn(earth.plot(scenarios="storm", center=(180, 0), **SMALL), "Wall").T
    assert (np.abs(x).max(), np.abs(y).max()) == pytest.approx((R * 0.1736, 0), abs=2e4)


def test_it_draws_into_the_callers_axes(earth):
    figure = Figure()
    axes = figure.subplots(1, 2)[1]
    assert earth.plot(axes=axes, region=(5, 44, 16, 48), **SMALL) is figure
    assert len(axes.images) == 1


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"layer": "nope"}, NotFoundError, "no layer 'nope'.*elevation_m"),
        ({"as_of": "2030-06-01"}, InputError, "Only a layer has slices"),
        ({"view": "glob"}, InputError, "Did you mean 'globe'"),
        ({"center": (20, -160)}, InputError, "swapped"),
        ({"path": "map.txt"}, InputError, "no picture format"),
        ({"path": "no/such/map.png"}, InputError, "no folder"),
        ({"layer": "area_m2", "colormap": "nope"}, InputError, "no colormap"),
    ],
)
def test_refusals(earth, options, error, message):
    with pytest.raises(error, match=message):
        earth.plot(**options, **SMALL)


def test_the_command(earth, cli, tmp_path):
    done = cli(
        *("plot", "earth", tmp_path / "map.png", "--width-px", 400, "--center", "-40,40"),
        *("--route", "-73.8,40.4:-6.6,36.4", "--profile", "ship"),
        *("--reach", "-40,10", "--limit", 1e6),
    )
    assert done.returncode == 0, done.stderr
    pixels = imread(tmp_path / "map.png")[..., :3]
    assert (np.abs(pixels - to_rgb(ROUTE_COLORS[0])).max(axis=2) < 0.02).sum() > 200
