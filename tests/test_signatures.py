"""Every line of signatures.txt still holds: each call that a release allowed still works."""

import re
from inspect import Parameter, signature

import pytest

import hexdb
from scripts import signatures
from tests.databases import scratch_database

TEXT = signatures.RECORD.read_text(encoding="utf-8")
SQL_FUNCTION = re.compile(r"(sql \w+\(.*)(\) → .*)")
CALLABLE = re.compile(r"([^(]+)\((.*)\)")
# The first release passed these methods' options on, and listed them by the function behind.
OPTIONS = re.compile(r"python \*\*options of (\w+)\(.*?\*, (.*)\)")
METHODS = {"load_map": "Database.load"}


def holds(line, today):
    if line in today:
        return True
    if found := SQL_FUNCTION.fullmatch(line):
        start, end = map(re.escape, found.groups())
        return any(re.fullmatch(rf"{start}((, )?\w+ [^,=]+ = [^,]+)+{end}", new) for new in today)
    if found := OPTIONS.fullmatch(line):
        method = f"python hexdb.{METHODS.get(found[1], f'Map.{found[1]}')}"
        return any(takes(new, parse(f"*, {found[2]}")) for new in signatures_of(method, today))
    if found := CALLABLE.fullmatch(line):
        return any(allows(new, parse(found[2])) for new in signatures_of(found[1], today))
    command, _, spellings = line.rpartition(" ")
    return line.startswith("command") and {f"{command} {s}" for s in spellings.split("/")} <= today


def signatures_of(name, today):
    found = (CALLABLE.fullmatch(line) for line in today if line.startswith(f"{name}("))
    return [parse(match[2]) for match in found if match]


def parse(parameters):
    """Defaults are compared as text, since not all of them print as Python."""
    quoted = re.sub(r"=(\(.*?\)|'.*?'|[^,]+)", lambda match: f"={match[1]!r}", parameters)
    return signature(eval(f"lambda {quoted}: None")).parameters


def takes(new, old):
    """Whether each old parameter can still be given by name, and has the default that it had."""
    return all(
        name in new
        and new[name].kind in (each.kind, Parameter.POSITIONAL_OR_KEYWORD)
        and each.default in (Parameter.empty, new[name].default)
        for name, each in old.items()
        if each.kind != Parameter.VAR_KEYWORD
    ) or ("options" in new and all(each.kind == Parameter.KEYWORD_ONLY for each in old.values()))


def allows(new, old):
    positional = [name for name, each in old.items() if each.kind < Parameter.KEYWORD_ONLY]
    required = {
        name
        for name, each in new.items()
        if each.default is each.empty and each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)
    }
    return takes(new, old) and list(new)[: len(positional)] == positional and required <= set(old)


@pytest.mark.filterwarnings("ignore::hexdb.HexdbWarning")  # of the bad row in points.csv
def test_all_that_was_released_still_holds():
    with scratch_database() as url:
        today = signatures.describe(url)
    lines = [line for line in TEXT.splitlines() if not line.startswith("released ")]
    broken = [line for line in lines if not holds(line, today)]
    assert not broken, "Users' programs rely on these:\n" + "\n".join(broken)


def test_the_record_is_only_added_to():
    releases = list(re.finditer(r"^released (\S+) (\w+)\n", TEXT, re.MULTILINE))
    assert releases[-1].end() == len(TEXT)
    assert [each[2] for each in releases] == [
        signatures.seal(TEXT[: each.start()]) for each in releases
    ]
    assert "dev" in hexdb.__version__ or releases[-1][1] == hexdb.__version__, (
        "A release records its signatures: run 'python -m scripts.signatures'."
    )


@pytest.mark.parametrize(
    ("new", "is_kept"),
    [
        ("(a, b=1, *, c='x, y', d=None)", True),
        ("(a=0, b=1, c='x, y')", True),
        ("(a, b=2, *, c='x, y')", False),
        ("(a, b, *, c='x, y')", False),
        ("(a, *, b=1, c='x, y')", False),
        ("(a, d=0, b=1, *, c='x, y')", False),
        ("(a, b=1, *, c='x, y', d)", False),
        ("(z, b=1, *, c='x, y')", False),
        ("(a, b=1)", False),
    ],
)
def test_a_python_function_may_only_gain_options(new, is_kept):
    assert holds("python f(a, b=1, *, c='x, y')", {f"python f{new}"}) == is_kept


@pytest.mark.parametrize(
    ("new", "is_kept"),
    [
        ("(a text, b integer = 1, c text[] = NULL, d float8 = 0) → bigint, stable", True),
        ("(a text, b integer = 1, c text) → bigint, stable", False),
        ("(a text, b integer = 12) → bigint, stable", False),
        ("(a text, c text = '', b integer = 1) → bigint, stable", False),
        ("(a text, b integer = 1) → integer, stable", False),
        ("(a text, b integer = 1) → bigint, volatile", False),
    ],
)
def test_an_sql_function_may_only_gain_options_at_its_end(new, is_kept):
    assert holds("sql f(a text, b integer = 1) → bigint, stable", {f"sql f{new}"}) == is_kept
