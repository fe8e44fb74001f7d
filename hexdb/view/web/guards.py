"""Who may ask. Any site that the user visits can make their browser call a loopback port."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

OWN_HOST = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:\d+)?", re.IGNORECASE)

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "object-src 'none'; require-trusted-types-for 'script'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


def problem(status: int, message: str, hint: str | None = None, **more: str) -> JSONResponse:
    """The form of every error."""
    return JSONResponse({"message": message, "hint": hint, **more}, status)


class Guard:
    """Middleware that refuses other sites, and writing unless it was asked for."""

    def __init__(self, app: ASGIApp, *, may_edit: bool) -> None:
        self.app = app
        self.may_edit = may_edit

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal or self.app)(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> JSONResponse | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        # A site can point its own name at 127.0.0.1, and would then count as the same origin.
        if not OWN_HOST.fullmatch(host):
            return problem(403, "This server answers only to localhost.", "Open it by that name.")
        origin = f"http://{host}"
        is_foreign = headers.get("origin", origin) != origin or (
            headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
        )
        if is_foreign and scope["path"] != "/":  # a link may lead to the page itself
            return problem(403, "Pages of other sites may not use this server.")
        if scope["method"] in ("GET", "HEAD"):
            return None
        if not self.may_edit:
            return problem(403, "This server is read-only.", "Start it with 'hexdb serve --edit'.")
        # No form can send JSON, and no foreign script may without a consent that is never given.
        if headers.get("content-type", "").partition(";")[0].strip() != "application/json":
            return problem(415, "An edit must be JSON.", "Send Content-Type: application/json.")
        return None
