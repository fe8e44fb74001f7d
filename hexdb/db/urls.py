"""Database URLs, read as libpq reads them, and shown without their secrets."""

import re
from urllib.parse import quote, urlencode

import psycopg
from psycopg.conninfo import conninfo_to_dict

from hexdb.errors import InputError

Parameters = dict[str, str]


def parse(url: str) -> Parameters:
    """Read a libpq or SQLAlchemy URL, or libpq's `key=value` form."""
    try:
        parts = conninfo_to_dict(re.sub(r"^postgres(ql)?\+\w+://", "postgresql://", url.strip()))
    except (psycopg.ProgrammingError, UnicodeError):
        raise _unreadable() from None  # libpq's own message would quote the URL
    parameters = {key: str(value) for key, value in parts.items()}
    # An unescaped @ or / in a password spills the rest of it into parts that messages show.
    host, port, name = (parameters.get(key, "") for key in ("host", "port", "dbname"))
    is_spilled = "@" in host and not host.startswith("/")
    is_spilled |= "@" in name and quote(name, safe="") not in url and "://" in url
    if is_spilled or not re.fullmatch(r"[\d,]*", port):
        raise _unreadable()
    return parameters


def label(parameters: Parameters) -> str:
    """A URL that says where the database is, and holds no secret."""
    user, host, port, name = (parameters.get(key, "") for key in ("user", "host", "port", "dbname"))
    login = f"{quote(user)}@" if user else ""
    query: Parameters = {
        key: parameters[key] for key in ("service", "hostaddr") if key in parameters
    }
    if host.startswith("/") or "," in host or ":" in host:
        query |= {"host": host} | ({"port": port} if port else {})
        address = ""
    else:
        address = f"{host}:{port}" if port else host
    options = f"?{urlencode(query, safe='/,:', quote_via=quote)}" if query else ""
    return f"postgresql://{login}{address}/{quote(name)}{options}"


def _unreadable() -> InputError:
    return InputError(
        "The database URL cannot be read.",
        "Write it as postgresql://user:password@host:port/name, with signs percent-encoded.",
    )
