"""`hexdb profiles index`, and what `list` says of it."""

from tests.sql.searching import open_map


def test_an_index_is_made_listed_and_dropped(load, tx, run):
    name = open_map(load, tx, "board").name
    assert run("profiles", "index", name, "steps", "--landmarks", 2).exit_code == 0
    assert "  index:    2 landmarks\n" in run("profiles", "list", name).stdout

    run("marks", "door", name, "0,0", "3,0", "--scenario", "gate")
    assert "2 landmarks (out of date for gate)\n" in run("profiles", "list", name).stdout
    run("marks", "door", name, "0,0", "3,0")
    assert "2 landmarks (out of date)\n" in run("profiles", "list", name).stdout

    assert run("profiles", "drop-index", name, "steps").exit_code == 0
    assert "index:" not in run("profiles", "list", name).stdout
