import re
from pathlib import Path

import pytest
import typer

import hexdb
from hexdb.cli import app
from tests import examples
from tests.databases import scratch_database
from tests.processes import run_module

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def name_of(page):
    return page.name


@pytest.fixture(scope="module")
def earth_url():
    """A quicker stand-in for the demo's map."""
    with scratch_database() as url:
        with hexdb.connect(url) as db:
            db.load("earth", hexdb.Grid(frequency=48), elevation="etopo5").add_seaways()
        yield url


@pytest.mark.parametrize("page", [p for p in PAGES if any(examples.examples(p))], ids=name_of)
def test_the_examples_run(page, earth_url, tmp_path):
    with scratch_database(template=earth_url) as url:
        result = run_module(examples.__name__, page, cwd=tmp_path, HEXDB_URL=url)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_commands_that_are_not_run_have_real_options(page):
    for code in re.findall(r"```sh\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL):
        for arguments in examples.commands(code):
            command = typer.main.get_command(app)
            while hasattr(command, "commands"):
                command = command.commands[arguments.pop(0)]
            command.make_context(command.name, arguments)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"\(docs/([\w-]+\.md)", (ROOT / "README.md").read_text("utf-8")))
    assert listed == {page.name for page in ROOT.glob("docs/*.md")}


def test_pages_that_the_code_names_exist():
    for source in *ROOT.glob("hexdb/**/*.py"), *ROOT.glob("sql/**/*.sql"):
        for page in re.findall(r"docs/[\w-]+\.md", source.read_text(encoding="utf-8")):
            assert (ROOT / page).exists(), f"{source} names {page}"
