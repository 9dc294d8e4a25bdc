import re
import sys
from pathlib import Path
from random import Random

import numpy as np
import pytest
import rasterio
import rasterio.shutil
from pyproj import Transformer

from mcts_server import Document, Error, InputError, LimitError
from mcts_server.scenario import read_scenario

SAMPLES = Path(__file__).parents[2] / "examples" / "formats"
X, Y = np.meshgrid(np.arange(-3950, 4000, 100), np.arange(3950, -4000, -100))
SLOPE = 500 + X / 20 + Y / 50
HEADER = "ncols 80\nnrows 80\nxllcorner -4000\nyllcorner -4000\ncellsize 100\nNODATA_value -1\n"
LOCAL = rasterio.Affine(100, 0, -4000, 0, -100, 4000)


def read(heights, name="jdafs"):
    document = Document("in.xml", (SAMPLES / f"{name}.xml").read_bytes())
    return read_scenario(document, terrain=Document("heights", heights))


def ascii_grid(heights=SLOPE, header=HEADER):
    return (header + "\n".join(" ".join(map(str, row)) for row in heights) + "\n").encode()


def tiff(heights=SLOPE, transform=LOCAL, count=1, units=None, **more):
    rows, columns = heights.shape
    with rasterio.MemoryFile() as file:
        with file.open(
            "GTiff", columns, rows, count, transform=transform, dtype="float32", **more
        ) as out:
            out.write(heights, 1)
            out.units = [units] * count
        return file.read()


def with_hole(row, column):
    heights = SLOPE.copy()
    heights[row, column] = -1
    return heights


def assert_on_the_slope(scenario):
    for x, y in [(0, 0), (1234, -567), (-3000, 2999)]:
        assert scenario.terrain.height(x, y) == pytest.approx(500 + x / 20 + y / 50, abs=0.01)


@pytest.mark.parametrize(
    "data",
    [
        ascii_grid(),
        b"\xef\xbb\xbf" + ascii_grid().upper().replace(b"\n", b" \r\n").replace(b".", b","),
        ascii_grid(header=HEADER.replace("corner -4000", "center -3950")),
        ascii_grid(
            SLOPE[:, 1::3], "ncols 27 nrows 80 xllcenter -3850 yllcenter -3950 dx 300 dy 100\n"
        ),
        tiff(),
        tiff(SLOPE / 0.3048, units="ft"),
        tiff(crs="EPSG:32632"),
        tiff(SLOPE[::-1], rasterio.Affine(100, 0, -4000, 0, 100, -4000)),
        tiff(SLOPE.T, rasterio.Affine(0, 100, -4000, -100, 0, 4000)),
    ],
    ids=["ascii", "untidy", "centres", "oblong", "tiff", "feet", "utm", "south up", "turned"],
)
def test_a_grid_in_the_scenarios_own_metres(data):
    assert_on_the_slope(read(data))


def hills(latitude, longitude):
    return 300 + 3000 * (latitude - 52.1) + 1000 * (longitude - 9.5)


@pytest.mark.parametrize("form", ["degrees", "utm", "dted"])
@pytest.mark.parametrize("name", ["msdl", "c2sim"])
def test_a_grid_on_the_earth_is_reprojected(name, form, tmp_path):
    if form == "utm":
        crs, transform = "EPSG:32632", rasterio.Affine(100, 0, 528_000, 0, -100, 5_778_000)
    else:  # a whole degree, as DTED level 0 has it in this zone
        crs, transform = (
            "EPSG:4326",
            rasterio.Affine(1 / 60, 0, 9 - 1 / 120, 0, -1 / 120, 53 + 1 / 240),
        )
    places = np.meshgrid(np.arange(121 if form == "utm" else 61) + 0.5, np.arange(121) + 0.5)
    places = transform.c + transform.a * places[0], transform.f + transform.e * places[1]
    east, north = Transformer.from_crs(crs, 4326, always_xy=True).transform(*places)
    data = tiff(hills(north, east), transform, crs=crs)
    if form == "dted":
        (tmp_path / "a.tif").write_bytes(data)
        rasterio.shutil.copy(tmp_path / "a.tif", tmp_path / "a.dt0", driver="DTED")
        data = (tmp_path / "a.dt0").read_bytes()
    scenario = read(data, name)
    company, tank = scenario.entities[0], next(e for e in scenario.entities if e.type == "tank")
    found = [scenario.terrain.height(e.x, e.y) for e in (company, tank)]
    slack = 0.4 if form == "utm" else 3  # the rise over an eighth of a cell, GDAL's tolerance
    assert found == pytest.approx([hills(52.1, 9.5), hills(52.097, 9.498)], abs=slack)
    with pytest.raises(InputError, match="holes among the forces"):
        near = np.hypot(north - 52.1, east - 9.5) < 0.002
        read(tiff(np.where(near, -1, hills(north, east)), transform, crs=crs, nodata=-1), name)


def test_a_hole_far_from_the_forces_is_filled():
    scenario = read(ascii_grid(with_hole(2, 2)))
    assert scenario.terrain.heights[-3, 2] == pytest.approx(SLOPE[2, 2], abs=5)
    assert scenario.notes[-1].startswith("1 missing heights")


VRT = b'<VRTDataset rasterXSize="2" rasterYSize="2"><VRTRasterBand dataType="Byte"/></VRTDataset>'
DEGREES = rasterio.Affine(0.001, 0, 20, 0, -0.001, 40)
FAULTS = {
    "not a grid of heights": [b"", VRT, b"\x89PNG\r\n", b"1 2\n3 4\n"],
    "damaged: 6,320 heights, not 80 by 80": [ascii_grid(SLOPE[1:])],
    "line 7: the grid is damaged": [ascii_grid().replace(b"381.5", b"38l.5", 1)],
    "the grid is damaged": [tiff()[:9000], tiff()[:20], b"UHL1" + bytes(4000)],
    "has no cellsize": [ascii_grid(header=HEADER.replace("cellsize 100\n", ""))],
    "holes among the forces: no height at x 50, y -50": [
        ascii_grid(with_hole(40, 40)),
        ascii_grid(with_hole(40, 40)).replace(b" -1.0 ", b" -32768 "),
        tiff(with_hole(40, 40), nodata=-1),
    ],
    "does not cover Raider, at x 0, y -1,100": [tiff(SLOPE[:50])],
    "no place on the Earth": [tiff(transform=DEGREES, crs="EPSG:4326")],
    "a picture": [tiff(count=3)],
}


@pytest.mark.parametrize("cause", FAULTS)
def test_errors(cause):
    for data in FAULTS[cause]:
        with pytest.raises(InputError, match=f"^heights.*{re.escape(cause)}") as error:
            read(data)
        assert "vsimem" not in str(error.value)


def test_a_grid_of_another_place():
    with pytest.raises(InputError, match=r"does not cover the forces: its middle is 1,57\d km"):
        read(tiff(transform=DEGREES, crs="EPSG:4326"), "msdl")


def test_a_small_file_of_a_huge_grid_is_refused_unread():
    with rasterio.MemoryFile() as file:
        huge = {"width": 60_000, "height": 60_000, "count": 1, "dtype": "float32"}
        file.open("GTiff", **huge, transform=LOCAL, sparse_ok=True, tiled=True).close()
        for data in file.read(), HEADER.replace("80", "60000").encode():
            with pytest.raises(LimitError, match="60,000 by 60,000 heights"):
                read(data)


def test_only_an_ascii_grid_can_do_without_the_extra(monkeypatch):
    binary = tiff(SLOPE + 1)
    monkeypatch.setitem(sys.modules, "rasterio.warp", None)
    assert_on_the_slope(read(ascii_grid() + b"\n"))
    with pytest.raises(Error, match=r"mcts-server\[terrain\]"):
        read(binary)


def test_fuzzing_gives_finite_heights_or_an_error():
    rng, read_well = Random(1), 0
    for sound in ascii_grid(), tiff(crs="EPSG:32632", compress="deflate"):
        for _ in range(60):
            data = bytearray(sound)
            for _ in range(3):
                data[rng.randrange(400)] = rng.choice([rng.randrange(256), *b"0129-. "])
            try:
                assert np.isfinite(read(bytes(data)).terrain.heights).all()
                read_well += 1
            except InputError:
                pass
    assert 0 < read_well < 120
