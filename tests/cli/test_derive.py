from tests.sql.searching import open_map


def test_a_derived_layer_is_reported_and_listed(load, tx, run):
    name = open_map(load, tx, "board").name
    assert "the slope in 631 cell(s)" in run("derive", name, "steep", "slope").stdout
    assert "the terrain" in run("layers", "list", name).stdout
