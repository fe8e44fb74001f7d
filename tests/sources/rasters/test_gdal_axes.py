"""Without the cubes extra GDAL reads netCDF, and alone it would misread these."""

import numpy as np
import pytest
from scipy.io import netcdf_file

from hexdb.errors import InputError
from hexdb.grid import Grid
from hexdb.terrain import Terrain
from tests.terrain.helpers import survey

GRID = Grid(frequency=4)
LON, LAT = np.arange(-179, 180, 2.0), np.arange(-89, 90, 2.0)


@pytest.fixture(autouse=True)
def without_xarray(monkeypatch):
    monkeypatch.setattr("hexdb.sources.rasters.opening.find_spec", lambda name: None)


def save(path, lon, lat, values=None, order=("lat", "lon"), **attributes):
    values = np.add.outer(10 * lat, 200 * np.cos(np.radians(lon))) if values is None else values
    with netcdf_file(path, "w") as file:
        for name, degrees, unit in [("lon", lon, "degrees_east"), ("lat", lat, "degrees_north")]:
            file.createDimension(name, len(degrees))
            axis = file.createVariable(name, "d", [name])
            axis[:], axis.units = degrees, unit
        variable = file.createVariable("z", "f", order)
        variable[:] = values if order[0] == "lat" else values.T
        for name, value in attributes.items():
            setattr(variable, name, np.float32(value))
    return Terrain(path, crs=4326)


@pytest.mark.parametrize("lon", [LON, LON[90:], LON + 180], ids=["globe", "square", "0 to 360"])
def test_a_variable_stored_longitude_first(tmp_path, lon):
    plain = survey(save(tmp_path / "a.nc", lon, LAT), GRID)
    turned = survey(save(tmp_path / "b.nc", lon, LAT, order=("lon", "lat")), GRID)
    np.testing.assert_allclose(turned.corner_elevation_m, plain.corner_elevation_m, atol=1)
    assert np.nanmedian(np.abs(turned.elevation_m - plain.elevation_m)) < 3  # of some 2,000


def test_uneven_latitudes_are_refused_unless_each_stays_in_its_pixel(tmp_path):
    with pytest.raises(InputError, match="not evenly spaced"):
        save(tmp_path / "a.nc", LON, 47 + np.linspace(0, 1, 64) ** 2)
    gaussian = np.degrees(np.arcsin(np.polynomial.legendre.leggauss(94)[0]))
    assert save(tmp_path / "b.nc", LON, gaussian).footprint().area > 0.99 * 360 * 180


def test_a_missing_value_beside_a_fill_value(tmp_path):
    values = np.tile([5, -999.9], (90, 90))
    terrain = save(tmp_path / "a.nc", LON, LAT, values, _FillValue=np.nan, missing_value=-999.9)
    assert (survey(terrain, GRID).elevation_m == 5).all()
