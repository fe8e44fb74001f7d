"""Maps and routes in the formats of other programs."""

from hexdb.view.export.frames import to_geodataframe
from hexdb.view.export.parts import ExportReport, export
from hexdb.view.export.routes import export_route

__all__ = ["ExportReport", "export", "export_route", "to_geodataframe"]
