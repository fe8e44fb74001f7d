"""What maps, layers and profiles may be called. `hexdb._check_name` is the same rule in SQL."""

import re
import unicodedata

from hexdb.errors import InputError

MAX_LENGTH = 40  # leaves room for a suffix within PostgreSQL's 63 bytes
NAME = re.compile(rf"[a-z][a-z0-9_]{{0,{MAX_LENGTH - 1}}}")


def check_name(kind: str, name: str) -> str:
    """Return the name if it can also name a view or a column; else refuse it, offering another."""
    if isinstance(name, str) and NAME.fullmatch(name):
        return name
    raise InputError(
        f"{name!r} cannot name a {kind}.",
        f"Use up to {MAX_LENGTH} lowercase letters, digits and underscores, "
        f"starting with a letter, such as '{suggest_name(kind, str(name))}'.",
    )


def suggest_name(kind: str, text: str) -> str:
    """The valid name that is nearest to some text."""
    unaccented = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    name = re.sub("[^A-Za-z0-9]+", "_", unaccented).strip("_").lower()
    if not name[:1].isalpha():
        name = f"{kind}_{name}"
    return name[:MAX_LENGTH].rstrip("_")
