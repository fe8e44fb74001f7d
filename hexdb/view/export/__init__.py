"""Maps and routes in the formats of other programs.

parts, routes, frames       what users call
stream, files               parts a batch at a time; replacing a file whole
arrow, text, ugrid          the writers of tables and meshes
fields                      the values of cells, for carrying them elsewhere:
h3                          to H3's cells,
pixels, sampling, geotiff   or to a raster
"""

from hexdb.view.export.frames import to_geodataframe
from hexdb.view.export.parts import ExportReport, export
from hexdb.view.export.routes import export_route

__all__ = ["ExportReport", "export", "export_route", "to_geodataframe"]
