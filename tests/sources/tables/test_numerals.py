"""Numbers and degrees as people write them."""

import pytest

from hexdb.sources.tables.numerals import read_angle, read_number, tidy


@pytest.mark.parametrize(
    ("text", "point", "comma"),
    [
        ("1,234", 1234, 1.234),
        ("0,125", None, 0.125),
        ("1.234.567", None, 1234567),
        ("12,34,567", 1234567, None),
        ("1'234.5", 1234.5, None),
        ("12-", -12, -12),
        ("１２", 12, 12),
        ("1,5E3", None, 1500),
        ("1 2", None, None),
        ("2024-03", None, None),
        ("-", None, None),
    ],
)
def test_numerals(text, point, comma):
    assert (read_number(tidy(text), "."), read_number(tidy(text), ",")) == (point, comma)


def test_angles():
    assert read_angle(tidy("47°22′12″S"), "ns") == pytest.approx(-47.37)
    assert read_angle(tidy("-0° 30'"), "ew") == -0.5
    assert read_angle("47.4 n", "ew") is None
    for text in ("47°61'", "28'", "47.5°30'"):
        assert read_angle(text, "ns") is None


def test_the_letter_o_is_no_hemisphere():
    assert read_angle(tidy("3,7 O"), "ew") is None  # oeste or Ost
    assert read_angle(tidy("3,7º"), "ew") == 3.7
    assert read_angle(tidy("3o30'W"), "ew") == -3.5
