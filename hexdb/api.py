"""What `hexdb.connect()` and `db.map()` return. The work is done in the folders they join."""

from collections.abc import Callable, Mapping
from functools import wraps
from importlib import import_module
from inspect import signature
from types import MethodType
from typing import TYPE_CHECKING, Any, Self

from sqlalchemy import Engine

from hexdb.db import install, native
from hexdb.db.check import check_map
from hexdb.db.connection import Link, Target
from hexdb.db.info import describe_map
from hexdb.db.names import check_name
from hexdb.db.queries.areas import AreaQueries
from hexdb.db.queries.layers import LayerQueries
from hexdb.db.queries.lookup import LookupQueries
from hexdb.db.queries.marks import MarkQueries
from hexdb.db.queries.parts import PartQueries
from hexdb.db.queries.profiles import ProfileQueries
from hexdb.db.queries.relations import RelationQueries
from hexdb.db.queries.roads import RoadQueries
from hexdb.db.queries.travel import TravelQueries
from hexdb.db.results import MapInfo
from hexdb.storage.maps import Storage
from hexdb.storage.summary import MAX_CELLS

if TYPE_CHECKING:
    from distributed import Client
    from pyproj import CRS
    from shapely import Geometry

    from hexdb.db.queries.arguments import Region
    from hexdb.grid import Board, Grid
    from hexdb.ingest.job import derive, ingest, ingest_many
    from hexdb.progress import Progress
    from hexdb.sources.files import Rasters
    from hexdb.terrain.rasters.fields import Function
    from hexdb.view.export import export, export_route, to_geodataframe
    from hexdb.view.plot import plot
    from hexdb.view.zones import zonal_stats


class _ImportedMethod:
    """A module's function of the same name as a method. It is imported on first use."""

    def __init__(self, module: str) -> None:
        self._module = module

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, stored: "Map | None", owner: type | None = None) -> Callable[..., object]:
        function = getattr(import_module(self._module), self._name)

        @wraps(function)
        def method(self: Map, *args: object, **options: object) -> object:
            return function(self._as_now(), *args, **options)

        first, *others = (declared := signature(function)).parameters.values()
        vars(method)["__signature__"] = declared.replace(
            parameters=[first.replace(name="self"), *others]
        )
        return method if stored is None else MethodType(method, stored)


class Map(
    LookupQueries,
    PartQueries,
    RelationQueries,
    AreaQueries,
    LayerQueries,
    TravelQueries,
    MarkQueries,
    RoadQueries,
    ProfileQueries,
):
    """A stored map. Its methods are the SQL functions of the same names."""

    def info(self) -> MapInfo:
        """The map's grid, sources, size, layers and profiles, as `hexdb info` shows them."""
        return describe_map(self.link, self.name)

    def check(self) -> list[str]:
        """Verify what is stored, and name each thing that is wrong. A sound map gives []."""
        return check_map(self.link, self.name)

    # Each option is declared once, by the function behind the method.
    if TYPE_CHECKING:
        ingest = ingest
        ingest_many = ingest_many
        derive = derive
        export = export
        export_route = export_route
        to_geodataframe = to_geodataframe
        plot = plot
        zonal_stats = zonal_stats
    else:
        ingest = _ImportedMethod("hexdb.ingest.job")
        ingest_many = _ImportedMethod("hexdb.ingest.job")
        derive = _ImportedMethod("hexdb.ingest.job")
        export = _ImportedMethod("hexdb.view.export")
        export_route = _ImportedMethod("hexdb.view.export")
        to_geodataframe = _ImportedMethod("hexdb.view.export")
        plot = _ImportedMethod("hexdb.view.plot")
        zonal_stats = _ImportedMethod("hexdb.view.zones")


class Database:
    """A database that holds maps, or is to."""

    def __init__(self, link: Link) -> None:
        self.link = link

    def __repr__(self) -> str:
        return f"<Database {self.link.label}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def engine(self) -> Engine:
        """An SQLAlchemy engine for the same database."""
        return self.link.engine

    def init(self) -> None:
        """Install hexdb's tables and functions, or upgrade them."""
        with self.link.long_transaction() as connection:
            install.install(Link(connection))
            native.refresh(Link(connection))

    def maps(self) -> list[str]:
        """The names of the stored maps."""
        if not install.is_installed(self.link):
            return []
        with self.link.transaction() as connection:
            return sorted(connection.exec_driver_sql("SELECT name FROM hexdb.maps").scalars())

    def map(self, name: str) -> Map:
        """A map that was loaded before."""
        install.require(self.link)
        return Map(self.link, name)

    def load(
        self,
        name: str,
        grid: "Grid | Mapping[str, Any] | None" = None,
        *,
        elevation: "Rasters | Function | None" = None,
        water: "Rasters | Geometry | None" = None,
        sea_level: float = 0.0,
        crs: "str | int | CRS | None" = None,
        z_scale: float | None = None,
        variable: str | int | None = None,
        region: "Board | Region | Rasters | None" = None,
        storage: Storage | None = None,
        replace: bool = False,
        workers: int | None = None,
        scheduler: "str | Client | None" = None,
        max_cells: int = MAX_CELLS,
        progress: "Progress | bool | None" = True,
    ) -> Map:
        """Store a grid with its terrain as a map, installing hexdb first if need be.

        docs/loading.md explains the options.
        A load commits on connections of its own, whatever this database was opened with.
        """
        from hexdb.load import load_map

        check_name("map", name)
        committing = self._committing()
        if not install.is_installed(committing):
            Database(committing).init()
        load_map(
            committing,
            name,
            grid,
            elevation=elevation,
            water=water,
            sea_level=sea_level,
            crs=crs,
            z_scale=z_scale,
            variable=variable,
            region=region,
            storage=storage,
            replace=replace,
            workers=workers,
            scheduler=scheduler,
            max_cells=max_cells,
            progress=progress,
        )
        return Map(self.link, name)

    def copy(
        self,
        source: str | Map,
        name: str,
        region: "Board | Region | Rasters | None" = None,
        storage: Storage | None = None,
        *,
        max_cells: int = MAX_CELLS,
        progress: "Progress | bool | None" = True,
    ) -> Map:
        """Make a new map of a stored one, with its layers, profiles, marks and roads.

        By default it has the same cells and is stored the same way. Like a load, this commits.
        """
        from hexdb.load.copy import copy_map

        install.require(self.link)
        copy_map(
            self._committing(),
            source.name if isinstance(source, Map) else source,
            name,
            region=region,
            storage=storage,
            max_cells=max_cells,
            progress=progress,
        )
        return Map(self.link, name)

    def drop(self, name: str, *, missing_ok: bool = False) -> None:
        """Delete a map with its layers, marks, roads and profiles. Like a load, this commits."""
        from hexdb.load import drop_map

        if missing_ok and name not in self.maps():
            return
        install.require(self.link)
        drop_map(self.link, name, missing_ok=missing_ok)

    def close(self) -> None:
        """Close the connections that hexdb opened."""
        self.link.close()

    def _committing(self) -> Link:
        return Link(self.engine) if self.link.is_borrowed else self.link


def connect(target: Target = None) -> Database:
    """Open a database: a URL, or an SQLAlchemy Engine, Connection or Session.

    With none, it is $HEXDB_URL, or else the embedded server. Through a Connection or a Session,
    queries see the caller's uncommitted changes, and never commit them.
    """
    return Database(Link(target))
