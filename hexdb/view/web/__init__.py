"""`hexdb serve`: a page that shows maps, and the JSON API behind it.

app.py names the endpoints and guards.py says who may call them. maps.py opens a map for one
request; tiles.py, legends.py, parts.py and travel.py answer. The page is in static/, from main.js.
"""

from hexdb.errors import import_extra

import_extra("fastapi", "serve")
import_extra("uvicorn", "serve")

from hexdb.view.web.app import create_app  # noqa: E402
from hexdb.view.web.server import listen, run  # noqa: E402

__all__ = ["create_app", "listen", "run"]
