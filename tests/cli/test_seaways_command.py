import json

import hexdb
from tests.voyages import editable


def test_it_equips_a_profile_and_names_the_scenarios(run, load, tx):
    india = editable(tx, load(hexdb.Grid(128), region=(76, 4, 84, 13)))
    said = run("seaways", india.name).stdout
    assert (
        said == f"Profile 'merchant' has 0 seaways on '{india.name}'.\nIts scenarios: shallows.\n"
    )
    assert {mark.label for mark in india.marks(profile="merchant")} == {"Palk Strait"}
    told = json.loads(run("seaways", india.name, "--json").stdout)
    assert told == {"profile": "merchant", "roads": [], "scenarios": ["shallows"]}
