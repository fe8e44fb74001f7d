import json

import hexdb

ROADS = 'wkt,speed,way,name\n"LINESTRING(0 0, 5 0)",50,-1,High\n"LINESTRING(0 0, 0 5)",30,,Low\n'


def test_add_list_and_remove(run, load, tmp_path):
    town = load(hexdb.Grid(shape="plane", side=1), region=hexdb.hexagon(6)).name
    (tmp_path / "roads.csv").write_text(ROADS)
    columns = "--speed-kmh", "speed", "--one-way-field", "way", "--label", "name"
    done = run("roads", "add", town, "roads.csv", "--profile", "walk", *columns)
    assert done.stdout == "Added 2 roads.\n"
    run("roads", "add", town, "-3,0", "3,1", "--profile", "ship", "--cost-per-m", 2)
    assert [line.split() for line in run("roads", "list", town).stdout.splitlines()[1:]] == [
        ["2", "walk", "(always)", "anywhere", "30", "to", "50", "High,", "Low"],
        ["1", "ship", "(always)", "anywhere"],
    ]
    assert run("roads", "remove", town, "--profile", "ship").stdout == "Removed 1 road.\n"
    high, _ = json.loads(run("roads", "list", town, "--json").stdout)["features"]
    assert high["geometry"]["coordinates"] == [[5, 0], [0, 0]]
    assert (high["properties"]["label"], high["properties"]["one_way"]) == ("High", True)
