"""Make the bundled terrain from Debian's copy of NOAA's ETOPO5.

apt-get install ferret-datasets && python scripts/make_etopo5.py
"""

from pathlib import Path

import numpy as np
import rasterio
from rasterio.transform import Affine
from scipy.io import netcdf_file

SOURCE = Path("/usr/share/ferret-vis/data/etopo5.cdf")
TARGET = Path(__file__).parents[1] / "hexdb/sources/data/etopo5.tif"
STEP = 5 / 60


def main() -> None:
    if not SOURCE.exists():
        raise SystemExit(f"{SOURCE} is missing. Install Debian's ferret-datasets package.")
    with netcdf_file(SOURCE, mmap=False) as source:
        north_up = source.variables["ROSE"].data[::-1]
    relief_m = north_up.astype(np.int16)
    if not np.array_equal(relief_m, north_up):
        raise SystemExit(f"{SOURCE} has gaps or fractions of a meter, which int16 would lose.")

    # The values lie on the nodes of the graticule, so the first pixel is centered on 0°E 90°N.
    # The source's own longitudes are no guide: they are rounded, and end at 359.92.
    transform = Affine(STEP, 0, -STEP / 2, 0, -STEP, 90 + STEP / 2)
    height, width = relief_m.shape
    with rasterio.open(
        TARGET,
        "w",
        driver="GTiff",
        width=width,
        height=height,
        count=1,
        dtype="int16",
        crs="EPSG:4326",
        transform=transform,
        tiled=True,
        compress="deflate",
        predictor=2,
        zlevel=9,
    ) as target:
        target.write(relief_m, 1)
        target.units = ("m",)
        target.update_tags(SOURCE="NOAA NGDC ETOPO5")


if __name__ == "__main__":
    main()
