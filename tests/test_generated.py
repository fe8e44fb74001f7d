"""Generated files are current, and say that they are generated."""

import pytest

from scripts import generate


@pytest.fixture(scope="module")
def files(url):
    return generate.from_python() | generate.from_database(url)


def test_they_are_current(files):
    for path, text in files.items():
        assert path.read_text(encoding="utf-8") == text, "Run 'make reference'."


def test_they_are_marked(files):
    lines = (generate.ROOT / ".gitattributes").read_text(encoding="utf-8").splitlines()
    patterns = [line.split()[0] for line in lines if line.endswith(" linguist-generated")]
    assert {path for pattern in patterns for path in generate.ROOT.glob(pattern)} == set(files)
    for text in files.values():
        assert "by `make reference`. Do not edit." in text[:200]
