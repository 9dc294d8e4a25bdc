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
from mcts_server.analysis.episodes.specs import SimulatorSpec
from mcts_server.engagement.tasks.decide import DecideRequest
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


def tiff(heights=SLOPE, transform=LOCAL, count=1, units=None, scale=1, edit=None, **more):
    rows, columns = heights.shape
    more.setdefault("dtype", "float32")
    with rasterio.MemoryFile() as file:
        with file.open("GTiff", columns, rows, count, transform=transform, **more) as out:
            if edit:
                edit(out)
            out.write(heights, 1)
            out.units, out.scales = [units] * count, [scale] * count
        return file.read()


def with_hole(row, column, void=-1):
    heights = SLOPE.copy()
    heights[row, column] = void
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


@pytest.mark.parametrize(
    ("metres", "stated"),
    [(1200 / 3937, {"units": name}) for name in ("ftUS", "us-ft", "Foot_US", "US survey feet")]
    + [(0.01, {"units": "cm"}), (0.1, {"units": "dm"}), (0.001, {"units": "Millimeters"})]
    + [(1200 / 3937, {"crs": "EPSG:32632+6360"}), (1, {"crs": "EPSG:32632+5703"})]
    + [(0.001, {"units": "cm", "scale": 0.1, "dtype": "int32", "bigtiff": "yes"})]
    + [(0.1, {"units": "m", "scale": 0.1, "dtype": "int16", "endianness": "big"})],
)
def test_a_stated_unit_is_converted(metres, stated):
    scenario = read(tiff(SLOPE / metres, **stated))
    assert scenario.terrain.heights[::-1] == pytest.approx(SLOPE, rel=5e-7)
    assert not scenario.terrain.notes


@pytest.mark.parametrize("version", ["1.0", "1.1"])
@pytest.mark.parametrize(("code", "metres"), [(5715, 1), (6357, 1), (6358, 1200 / 3937)])
def test_a_depth_is_a_height_below_zero(code, metres, version):
    depths = tiff(-SLOPE / metres, crs=f"EPSG:32632+{code}", geotiff_version=version)
    assert_on_the_slope(read(depths))


def test_a_unit_that_is_not_stated_is_noted():
    for data in ascii_grid(), tiff(), tiff(crs="EPSG:32632"):
        assert read(data).notes[-1].endswith("were taken for metres.")
    assert read(tiff(crs="EPSG:2264")).notes[-1].endswith("its x and y are not in metres.")


def test_a_datum_known_only_by_name_is_noted():
    assert "datum has no EPSG code" in read(tiff(crs="+proj=utm +zone=32 +ellps=intl")).notes[-1]


def test_bytes_with_a_unit_are_heights():
    assert read(tiff(SLOPE * 0 + 7, dtype="uint8", units="m")).terrain.height(0, 0) == 7


def hills(latitude, longitude):
    return 300 + 3000 * (latitude - 52.1) + 1000 * (longitude - 9.5)


@pytest.mark.parametrize("form", ["degrees", "utm", "dted", "ascii"])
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
    if form == "ascii":  # which cannot say that it is in degrees
        header = f"ncols 61 nrows 121 xllcenter 9 yllcenter 52 dx {1 / 60} dy {1 / 120}\n"
        data = ascii_grid(hills(north, east), header)
    scenario = read(data, name)
    assert ("taken for degrees" in scenario.notes[-1]) == (form == "ascii")
    company, tank = scenario.entities[0], next(e for e in scenario.entities if e.type == "tank")
    found = [scenario.terrain.height(e.x, e.y) for e in (company, tank)]
    slack = 0.4 if form == "utm" else 3  # the rise over an eighth of a cell, GDAL's tolerance
    assert found == pytest.approx([hills(52.1, 9.5), hills(52.097, 9.498)], abs=slack)
    with pytest.raises(InputError, match="holes among the forces"):
        near = np.hypot(north - 52.1, east - 9.5) < 0.002
        read(tiff(np.where(near, -1, hills(north, east)), transform, crs=crs, nodata=-1), name)


@pytest.mark.parametrize("void", [b"-1.0", b"null", b"NA", b"*", b"nan"])
def test_a_hole_far_from_the_forces_is_filled(void):
    scenario = read(re.sub(rb" -1(\.0)?\b", b" " + void, ascii_grid(with_hole(2, 2))))
    assert scenario.terrain.heights[-3, 2] == pytest.approx(SLOPE[2, 2], abs=5)
    assert scenario.notes[-1].startswith("1 missing heights")


VRT = b'<VRTDataset rasterXSize="2" rasterYSize="2"><VRTRasterBand dataType="Byte"/></VRTDataset>'
DEGREES = rasterio.Affine(0.001, 0, 20, 0, -0.001, 40)
FAULTS = {
    "not a grid of heights": [b"", VRT, b"\x89PNG\r\n", b"1 2\n3 4\n"],
    "damaged: 6,320 heights, not 80 by 80": [ascii_grid(SLOPE[1:])],
    "line 7: the grid is damaged": [ascii_grid().replace(b"381.5", b"38l.5", 1)],
    "the grid is damaged": [tiff()[:9000], tiff()[:20], b"UHL1" + bytes(4000)],
    "thousands or decimals": [ascii_grid(SLOPE * 0 + 7).replace(b"7.0", b"1,100")],
    "has no cellsize": [ascii_grid(header=HEADER.replace("cellsize 100\n", ""))],
    "holes among the forces: no height at x 50, y -50": [
        ascii_grid(with_hole(40, 40)),
        ascii_grid(with_hole(40, 40)).replace(b" -1.0 ", b" -32768 "),
        tiff(with_hole(40, 40), nodata=-1),
        tiff(edit=lambda out: out.write_mask(with_hole(40, 40) > 0)),
        tiff(with_hole(40, 40, -9999), units="ft"),
        tiff(with_hole(40, 40, -32768), scale=0.1, dtype="int16"),
        tiff(with_hole(40, 40, 65535), scale=0.1, dtype="uint16"),
    ],
    "does not cover Raider, at x 0, y -1,100": [tiff(SLOPE[:50])],
    "no place on the Earth": [tiff(transform=DEGREES, crs="EPSG:4326")],
    "a picture": [
        tiff(count=3),
        tiff(dtype="uint16", edit=lambda out: out.write_colormap(1, {0: (9, 9, 9)})),
        tiff(SLOPE / 4, dtype="uint8"),
        tiff(SLOPE > 500, dtype="uint8", nbits=1),
    ],
    "not a known unit of length": [tiff(units="degrees"), tiff(units="fathom")],
    "given only as text": [tiff(crs="ESRI:54009")],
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


def battle(heights, route="", plan=None, **parameters):
    text = f"""<DAFSScenario stopTime="9" latitude="52.1" longitude="9.5"><PlatformType name="T"/>
        <Mover name="B" type="T" affiliation="Blue" xLoc="-1000" yLoc="0" speed="5">{route}</Mover>
        <Mover name="R" type="T" affiliation="Red" xLoc="0" yLoc="0"/></DAFSScenario>"""
    files = Document("in.xml", text.encode()), Document("heights", heights)
    request = DecideRequest(files[0], "Blue", terrain=files[1])
    plan = plan and Document("orders.xml", f"<Orders>{plan}</Orders>".encode())
    return SimulatorSpec(request, parameters, plan=plan).build()


def ways_to_reach(x):
    return [
        {"route": f'<Waypoint x="{x}" y="0"/>'},
        {"plan": f'<Order unit="B" kind="move" x="{x}" y="0"/>'},
        {"plan": f'<Order unit="B" kind="move" x="0" y="0"><Via x="{x}" y="0"/></Order>'},
        {"entity.B.x": x},
        {"area": {"x": x, "y": 0, "radius": 9}},
    ]


@pytest.mark.parametrize(
    ("x", "cause"), [(-90_000, "does not cover .* at x -90,000"), (3000, "holes among the forces")]
)
def test_orders_and_parameters_are_refused_as_a_scenario_is(x, cause):
    for way in ways_to_reach(x):
        with pytest.raises(InputError, match=f"^heights: the grid.*{cause}"):
            battle(ascii_grid(with_hole(40, 70)), **way)


def test_orders_and_parameters_get_the_ground_that_a_scenario_would():
    wide = tiff(transform=rasterio.Affine(0.03, 0, 8.3, 0, -0.02, 52.9), crs="EPSG:4326")
    written, *others = (battle(wide, **way).scenario for way in ways_to_reach(60_000))
    assert battle(wide).scenario.terrain.extent[1] < 60_000 < written.terrain.extent[1]
    for scenario in others:
        assert abs(scenario.terrain.height(60_000, 0) - written.terrain.height(60_000, 0)) < 0.01
        assert scenario.notes == written.notes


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


def test_a_height_above_any_mountain_is_a_hole():
    scenario = read(ascii_grid(with_hole(2, 2, 32767)))
    assert scenario.terrain.heights[-3, 2] == pytest.approx(SLOPE[2, 2], abs=5)
