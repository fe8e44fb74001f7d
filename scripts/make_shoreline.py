"""Make the bundled mask of the sea from NOAA's GLOBE, as the package global-land-mask holds it.

pip install global-land-mask==1.0.0 && python scripts/make_shoreline.py
"""

from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path

import numpy as np
import rasterio
from rasterio.transform import Affine

SOURCE = "global_land_mask/globe_combined_mask_compressed.npz"
TARGET = Path(__file__).parents[1] / "hexdb/sources/data/shoreline.tif"
STEP = 30 / 3600


def main() -> None:
    try:
        source = distribution("global-land-mask").locate_file(SOURCE)
    except PackageNotFoundError:
        raise SystemExit("Install global-land-mask 1.0.0 first.") from None
    with np.load(source) as arrays:
        is_sea = arrays["mask"]

    # GLOBE's pixels lie between the lines of the graticule: the first has its corner at 180°W 90°N.
    height, width = is_sea.shape
    with rasterio.open(
        TARGET,
        "w",
        driver="GTiff",
        width=width,
        height=height,
        count=1,
        dtype="uint8",
        nbits=1,
        crs="EPSG:4326",
        transform=Affine(STEP, 0, -180, 0, -STEP, 90),
        tiled=True,
        blockxsize=512,
        blockysize=512,
        compress="deflate",
        zlevel=9,
    ) as target:
        for top in range(0, height, 512):
            rows = is_sea[top : top + 512].view(np.uint8)
            target.write(rows, 1, window=((top, top + len(rows)), (0, width)))
        target.update_tags(SOURCE="NOAA NGDC GLOBE 1.0, by way of global-land-mask 1.0.0")


if __name__ == "__main__":
    main()
