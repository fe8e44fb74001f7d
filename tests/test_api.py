"""An editor can show every option and every result of `Database` and `Map`."""

import re
import sys
from inspect import getmembers, isfunction, signature
from typing import get_overloads

import pytest

import hexdb
from hexdb.load import load_map

METHODS = {
    f"{owner.__name__}.{name}": method
    for owner in (hexdb.Database, hexdb.Map)
    for name, method in getmembers(owner, isfunction)
    if not name.startswith("_")
}


def declarations(method):
    return [signature(each) for each in get_overloads(method) or [method]]


@pytest.mark.parametrize("name", METHODS)
def test_options_are_named_and_all_is_typed(name):
    for declared in declarations(METHODS[name]):
        _, *parameters = declared.parameters.values()
        assert not [p for p in parameters if p.kind in (p.VAR_KEYWORD, p.VAR_POSITIONAL)]
        for annotation in declared.return_annotation, *(p.annotation for p in parameters):
            assert annotation is not declared.empty
            assert not re.fullmatch(r"(typing\.)?Any", str(annotation))


def test_results_import_from_hexdb():
    modules = [module for name, module in sys.modules.items() if name.startswith("hexdb.")]
    results = {
        word
        for method in METHODS.values()
        for declared in declarations(method)
        for word in re.findall(r"[A-Z]\w+", str(declared.return_annotation))
        if any(getattr(vars(m).get(word), "__module__", "") == m.__name__ for m in modules)
    }
    assert {"Bands", "ExportReport", "Neighbor"} <= results <= set(hexdb.__all__)
    assert all(getattr(hexdb, name) for name in hexdb.__all__)


def test_load_takes_the_options_of_load_map():
    method, function = (
        [(p.name, p.kind, p.default) for p in signature(each).parameters.values()][1:]
        for each in (hexdb.Database.load, load_map)
    )
    assert method == function
