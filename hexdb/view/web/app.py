"""The endpoints. Each parses its request, opens the map, and leaves the work to its topic."""

import math
import mimetypes
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import FastAPI, Query, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from hexdb import __version__
from hexdb.db.connection import Link
from hexdb.errors import ConflictError, HexdbError, InputError, NotFoundError
from hexdb.grid.ids import Kind
from hexdb.view.web import legends, parts, tiles, travel
from hexdb.view.web.guards import Guard, problem
from hexdb.view.web.maps import Maps

STATUSES = {InputError: 400, NotFoundError: 404, ConflictError: 409}

Json = dict[str, Any]
Coordinates = Annotated[str, Query(description="LON,LAT; on a plane, X,Y.", examples=["8.5,47.4"])]
Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Scenario = Annotated[str, Field(min_length=1)] | None


class Toggle(BaseModel):
    edge: Annotated[int, Field(gt=0, lt=2**53)]
    kind: Literal["wall", "door"]
    profile: str = "distance"
    scenario: Scenario = None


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
    maps, reaches = Maps(link, timeout_s), travel.Reaches()

    @app.get("/api/maps")
    def list_maps() -> Json:
        """The names of the maps, and whether this server may edit them."""
        return {"maps": maps.names(), "may_edit": edit}

    @app.get("/api/maps/{name}")
    def describe_map(name: str) -> Json:
        """A map's grid, area, layers, profiles, scenarios, odd cells and coarsest tiles."""
        with maps.open(name) as stored:
            return stored.describe()

    @app.get("/api/maps/{name}/legend")
    def legend(name: str, layer: str | None = None) -> Json:
        """The colors of a layer, or of the terrain."""
        with maps.open(name) as stored:
            return legends.terrain(stored) if layer is None else legends.layer(stored, layer)

    @app.get("/api/maps/{name}/tiles/{diamond}/{level}/{i}/{j}")
    def tile(
        name: str,
        diamond: int,
        level: int,
        i: int,
        j: int,
        layer: str | None = None,
        reach: str | None = None,
    ) -> Json:
        """A square of the lattice, 2^level steps wide, with its terrain or a layer."""
        with maps.open(name) as stored:
            square = tiles.Tile(stored.grid, diamond, level, i, j)
            return tiles.read(stored, square, layer, reaches.find(name, reach))

    @app.get("/api/maps/{name}/part")
    def part(
        name: str, at: Coordinates, kind: Kind | None = None, reach: str | None = None
    ) -> Json | None:
        """The nearest cell, edge or corner, with its values and marks. Null outside the map."""
        with maps.open(name) as stored:
            return parts.pick(stored, _place(at), kind, reaches.find(name, reach))

    @app.get("/api/maps/{name}/marks")
    def marks(
        name: str,
        at: Coordinates,
        radius_m: Amount,
        profile: str = "distance",
        scenario: Scenario = None,
    ) -> Json:
        """The marks that count for a profile and a scenario, within a circle, by kind."""
        with maps.open(name) as stored:
            return parts.marks_near(stored, _place(at), radius_m, profile, scenario)

    @app.get("/api/maps/{name}/route")
    def route(
        name: str,
        start: Coordinates,
        end: Coordinates,
        profile: str = "distance",
        scenario: Scenario = None,
        smooth: bool = False,
    ) -> Json:
        """The cheapest way between two places."""
        with maps.open(name) as stored:
            return travel.route(stored, _place(start), _place(end), profile, scenario, smooth)

    @app.get("/api/maps/{name}/reach")
    def reach(
        name: str,
        start: Coordinates,
        profile: str = "distance",
        scenario: Scenario = None,
        max_cost: Amount | None = None,
    ) -> Json:
        """Search outward from a place. Give the answer's key as `reach` to get the costs."""
        with maps.open(name) as stored:
            return travel.reach(stored, reaches, _place(start), profile, scenario, max_cost)

    @app.post("/api/maps/{name}/toggle")
    def toggle(name: str, change: Toggle) -> Json:
        """Add a wall or a door on an edge, or take it away. Needs `hexdb serve --edit`."""
        with maps.open(name, writing=edit) as stored:
            return parts.toggle(stored, change.edge, change.kind, change.profile, change.scenario)

    mimetypes.add_type("text/javascript", ".js")  # Windows may say text/plain, which cannot run
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return app


def _place(text: str) -> travel.Place:
    try:
        x, y = map(float, text.split(","))
    except ValueError:
        x = y = math.nan
    if not (math.isfinite(x) and math.isfinite(y)):
        raise InputError(f"{text!r:.80} is not a place.", "Write LON,LAT, such as 8.54,47.37.")
    return x, y


def _explain(request: Request, error: Exception) -> JSONResponse:
    if isinstance(error, HexdbError):
        return problem(STATUSES.get(type(error), 503), error.message, error.hint)
    hint = "The API is described at /api/openapi.json."
    if isinstance(error, HTTPException):
        return problem(error.status_code, f"{error.detail}.", hint)
    assert isinstance(error, RequestValidationError)
    faults = (f"{fault['loc'][-1]}: {fault['msg']}." for fault in error.errors())
    return problem(400, " ".join(faults), hint)
