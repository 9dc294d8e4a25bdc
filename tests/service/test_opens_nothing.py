"""A request cannot make PROJ or GDAL open a file or an address."""

import os
import socket
import struct
import subprocess
import sys

import pytest
import rasterio

from mcts_server import Document, InputError
from tests.scenario.test_heights import SAMPLES, tiff

WKT = (
    'ESRI PE String = PROJCS["x",GEOGCS["g",DATUM["d",SPHEROID["s",6378137,298.257223563]],'
    'PRIMEM["Greenwich",0],UNIT["degree",0.0174532925199433]],PROJECTION["Transverse_Mercator"],'
    'UNIT["metre",1],EXTENSION["PROJ4","+proj=utm +zone=32 +ellps=WGS84 %s +wktext"]]|'
)


def tiff_with_citation(text):
    """8 by 8 heights of zero, in a user-defined coordinate system that this text describes."""
    text = text.encode() + b"\0"
    keys = 1, 1, 0, 2, 1024, 0, 1, 32767, 3073, 34737, len(text) - 1, 0
    shorts = {256: [8], 257: [8], 258: [16], 262: [1], 273: [8], 279: [128], 34735: keys}
    doubles = {33550: [2000, 2000, 0], 33922: [0, 0, 0, 526_000, 5_780_000, 0]}
    tags = [(tag, 3, len(v), struct.pack(f"<{len(v)}H", *v)) for tag, v in shorts.items()]
    tags += [(tag, 12, len(v), struct.pack(f"<{len(v)}d", *v)) for tag, v in doubles.items()]
    body, rows = bytes(128), b""
    for tag, kind, count, values in sorted([*tags, (34737, 2, len(text), text)]):
        field = values if len(values) <= 4 else struct.pack("<I", 8 + len(body))
        body, rows = body + values, rows + struct.pack("<HHI4s", tag, kind, count, field)
    directory = struct.pack("<H", len(rows) // 12) + rows + bytes(4)
    return b"II*\0" + struct.pack("<I", 8 + len(body)) + body + directory


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="it needs a FIFO")
@pytest.mark.parametrize("mention", ["+nadgrids=@{},null", "+init={}:1"])
def test_a_path_in_a_coordinate_system_is_not_opened(client, tmp_path, mention):
    os.mkfifo(fifo := tmp_path / "fifo")  # whoever opens it waits, and the call times out
    heights = Document("heights.tif", tiff_with_citation(WKT % mention.format(fifo)))
    try:
        with pytest.raises(InputError, match="given only as text"):
            client.run("allocate", file=SAMPLES / "msdl.xml", terrain=heights, timeout=60)
    finally:
        writer = os.open(fifo, os.O_RDWR)  # frees a worker that waits
        fifo.unlink()
        os.close(writer)


def test_no_datum_makes_proj_download_a_grid(tmp_path):
    transform = rasterio.Affine(0.01, 0, -80.4, 0, -0.01, 35.9)
    (tmp_path / "nad27.tif").write_bytes(tiff(transform=transform, crs="EPSG:4267"))
    (tmp_path / "in.xml").write_text(
        '<DAFSScenario latitude="35.5" longitude="-80"><PlatformType name="T"/>'
        '<Mover name="B" type="T" affiliation="Blue" xLoc="0" yLoc="0"/></DAFSScenario>'
    )
    script = """if True:
        from mcts_adapters.geodesy import datum_named
        from mcts_server import Document
        from mcts_server.scenario import read_scenario
        scenario, heights = (Document(n, open(n, "rb").read()) for n in ("in.xml", "nad27.tif"))
        datum_named("NAD27").from_degrees(35.5, -80)
        read_scenario(scenario, terrain=heights)"""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        settings = {
            "PROJ_NETWORK": "ON",
            "PROJ_NETWORK_ENDPOINT": f"http://127.0.0.1:{listener.getsockname()[1]}",
            "PROJ_USER_WRITABLE_DIRECTORY": str(tmp_path),
            "no_proxy": "127.0.0.1",
        }
        command = [sys.executable, "-c", script]
        subprocess.run(command, cwd=tmp_path, env=os.environ | settings, check=True, timeout=30)
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
