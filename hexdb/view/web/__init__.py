"""`hexdb serve`: a page that shows maps, and the JSON API behind it.

app.py names the endpoints, and guards.py says who may call them. maps.py opens a map for one
request. These answer:

    description.py    what the page must know before it draws
    tiles.py          the cells in view, and legends.py their colors
    parts.py          the part under the pointer
    overlays.py       the marks and roads in view
    routes.py         the way between two places; search.py has what it shares with the next
    reaches.py        what can be reached from one
    edits.py          walls, doors and roads, and undoing them

The page is in static/, from main.js.
"""

from hexdb.errors import import_extra

import_extra("fastapi", "serve")
import_extra("uvicorn", "serve")

from hexdb.view.web.app import create_app  # noqa: E402
from hexdb.view.web.server import listen, run  # noqa: E402

__all__ = ["create_app", "listen", "run"]
