"""The endpoints. Each parses its request, opens the map, and leaves the work to its topic."""

import math
import mimetypes
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any

from fastapi import Depends, FastAPI, Query, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from pydantic import AfterValidator, Field
from starlette.exceptions import HTTPException

from hexdb import __version__
from hexdb.db.connection import Link
from hexdb.errors import ConflictError, HexdbError, InputError, NotFoundError
from hexdb.grid.ids import Kind
from hexdb.view.marks import Scope
from hexdb.view.web import description, edits, legends, overlays, parts, reaches, routes, tiles
from hexdb.view.web.guards import Guard, problem
from hexdb.view.web.maps import Maps, Place
from hexdb.view.web.search import Search

STATUSES = {InputError: 400, NotFoundError: 404, ConflictError: 409}

Json = dict[str, Any]
Coordinates = Annotated[str, Query(description="LON,LAT; on a plane, X,Y.", examples=["8.5,47.4"])]
Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Time = Annotated[datetime, AfterValidator(lambda time: time.replace(tzinfo=time.tzinfo or UTC))]


def _scope(
    profile: str = "distance",
    scenario: Annotated[list[edits.Name] | None, Query(description="Repeat it for more.")] = None,
) -> Scope:
    return Scope(profile, scenario or [])


def _circle(at: Coordinates, radius_m: Amount) -> overlays.Circle:
    return overlays.Circle(_place(at), radius_m)


Traveler = Annotated[Scope, Depends(_scope)]
InView = Annotated[overlays.Circle, Depends(_circle)]


def create_app(link: Link, *, edit: bool = False, timeout_s: float = 30) -> FastAPI:
    """The page and its API, for a database that has hexdb installed."""
    app = FastAPI(
        title="hexdb",
        version=__version__,
        openapi_url="/api/openapi.json",
        docs_url=None,  # FastAPI's own pages load their scripts from the internet
        redoc_url=None,
    )
    app.add_middleware(Guard, may_edit=edit)
    for kind in HexdbError, RequestValidationError, HTTPException:
        app.add_exception_handler(kind, _explain)
    maps, kept = Maps(link, timeout_s), reaches.Reaches()

    @app.get("/api/maps")
    def list_maps() -> Json:
        """The names of the maps, and whether this server may edit them."""
        return {"maps": maps.names(), "may_edit": edit}

    @app.get("/api/maps/{name}")
    def describe_map(name: str) -> Json:
        """A map's grid, area, layers, profiles, scenarios, odd cells and coarsest tiles."""
        with maps.open(name) as stored:
            return description.describe(stored)

    @app.get("/api/maps/{name}/legend")
    def legend(
        name: str, layer: str | None = None, all_slices: bool = False, as_classes: bool = False
    ) -> Json:
        """The colors of a layer, or of the terrain."""
        with maps.open(name) as stored:
            if layer is None:
                return legends.terrain(stored)
            return legends.layer(stored, layer, all_slices=all_slices, as_classes=as_classes)

    @app.get("/api/maps/{name}/tiles/{diamond}/{level}/{i}/{j}")
    def tile(
        name: str,
        diamond: int,
        level: int,
        i: int,
        j: int,
        layer: str | None = None,
        time: Time | None = None,
        reach: str | None = None,
        exact: bool = False,
    ) -> Json:
        """A square of the lattice, 2^level steps wide, with its terrain or a layer."""
        with maps.open(name) as stored:
            square = tiles.Tile(stored.grid, diamond, level, i, j)
            return tiles.read(stored, square, layer, time, kept.find(name, reach), exact)

    @app.get("/api/maps/{name}/part")
    def part(
        name: str,
        at: Coordinates,
        kind: Kind | None = None,
        reach: str | None = None,
        time: Time | None = None,
    ) -> Json | None:
        """The nearest cell, edge or corner, with its values and marks. Null outside the map."""
        with maps.open(name) as stored:
            return parts.pick(stored, _place(at), kind, kept.find(name, reach), time)

    @app.get("/api/maps/{name}/marks")
    def marks(name: str, circle: InView, scope: Traveler, own_lines: bool = False) -> Json:
        """The marks that count within a circle, by kind. Walls may come as they were drawn."""
        with maps.open(name) as stored:
            return overlays.marks(stored, circle, scope, own_lines)

    @app.get("/api/maps/{name}/roads")
    def roads(name: str, circle: InView, scope: Traveler) -> Json:
        """The roads that count within a circle."""
        with maps.open(name) as stored:
            return overlays.roads(stored, circle, scope)

    @app.get("/api/maps/{name}/travel")
    def travel(
        name: str,
        start: Coordinates,
        end: Coordinates,
        scope: Traveler,
        depart_at: Time | None = None,
    ) -> Json:
        """The cheapest way between two places, over the ground."""
        with maps.open(name) as stored:
            search = Search(stored, scope, is_on_lattice=False, depart_at=depart_at)
            return routes.route(search, _place(start), _place(end))

    @app.get("/api/maps/{name}/route")
    def route(
        name: str, start: Coordinates, end: Coordinates, scope: Traveler, smooth: bool = False
    ) -> Json:
        """The cheapest way between two places, on the lattice."""
        with maps.open(name) as stored:
            search = Search(stored, scope, is_on_lattice=True)
            return routes.route(search, _place(start), _place(end), smooth)

    @app.get("/api/maps/{name}/isochrones")
    def isochrones(
        name: str,
        start: Coordinates,
        scope: Traveler,
        max_cost: Amount | None = None,
        depart_at: Time | None = None,
    ) -> Json:
        """The ground that is reached from a place, in five equal bands of cost."""
        with maps.open(name) as stored:
            search = Search(stored, scope, is_on_lattice=False, depart_at=depart_at)
            return reaches.isochrones(search, _place(start), max_cost)

    @app.get("/api/maps/{name}/reach")
    def reach(
        name: str, start: Coordinates, scope: Traveler, max_cost: Amount | None = None
    ) -> Json:
        """The cells that are reached from a place. Give its key as `reach` to get their costs."""
        with maps.open(name) as stored:
            search = Search(stored, scope, is_on_lattice=True)
            return reaches.reach(search, kept, _place(start), max_cost)

    @app.post("/api/maps/{name}/toggle")
    def toggle(name: str, toggle: edits.Toggle) -> Json:
        """Add a wall or a door on an edge, or take it away. Edits need `hexdb serve --edit`."""
        with maps.open(name, writing=edit) as stored:
            return edits.toggle(stored, toggle)

    @app.post("/api/maps/{name}/draw")
    def draw(name: str, drawing: edits.Drawing) -> Json:
        """Add a wall, a door or a road along a line."""
        with maps.open(name, writing=edit) as stored:
            return edits.draw(stored, drawing)

    @app.post("/api/maps/{name}/undo")
    def undo(name: str, change: edits.Change) -> Json:
        """Take an edit back, given the `undo` of its answer."""
        with maps.open(name, writing=edit) as stored:
            return edits.undo(stored, change)

    mimetypes.add_type("text/javascript", ".js")  # Windows may say text/plain, which cannot run
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return app


def _place(text: str) -> Place:
    try:
        x, y = map(float, text.split(","))
    except ValueError:
        x = y = math.nan
    if not (math.isfinite(x) and math.isfinite(y)):
        raise InputError(f"{text!r:.80} is not a place.", "Write LON,LAT, such as 8.54,47.37.")
    return x, y


def _explain(request: Request, error: Exception) -> JSONResponse:
    if isinstance(error, HexdbError):
        status = next((n for kind, n in STATUSES.items() if isinstance(error, kind)), 503)
        code = {"code": error.code} if hasattr(error, "code") else {}  # for the page to act on
        return problem(status, error.message, error.hint, **code)
    hint = "The API is described at /api/openapi.json."
    if isinstance(error, HTTPException):
        return problem(error.status_code, f"{error.detail}.", hint)
    assert isinstance(error, RequestValidationError)
    faults = (f"{fault['loc'][-1]}: {fault['msg']}." for fault in error.errors())
    return problem(400, " ".join(faults), hint)
