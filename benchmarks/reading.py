"""How fast scenarios, orders and heights are read, and how fast hostile input is refused."""

import copy
import re
import resource
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from random import Random

import numpy as np
import rasterio
from lxml import etree

from mcts_server import Document, limits
from mcts_server.scenario import Order, local_name, read_orders, read_scenario, write_orders

SAMPLES = Path(__file__).parent.parent / "examples" / "formats"
ROWS = {
    "Mover",
    "Entity",
    "Contact",
    "Unit",
    "EquipmentItem",
    "Sensor",
    "Munition",
    "Waypoint",
    "Box",
}
IDS = {"name", "mover", "id", "target", "ObjectHandle", "UUID"}
IDS |= {"Superior", "CommandingSuperiorHandle", "UnitOwnerHandle"}
SPREADS = {"xLoc": 1e4, "yLoc": 1e4, "x": 1e4, "y": 1e4, "Latitude": 0.5, "Longitude": 0.5}


def enlarged(sample: str, entities: int) -> bytes:
    """A sample with its entities copied, renamed and scattered, an element on each line."""
    data = (SAMPLES / sample).read_bytes()
    data = re.sub(rb'(qty="|<qty>)2', rb"\g<1>1", data).replace(b"Guard1", b"Guard")
    each = len(read_scenario(Document(sample, data)).entities)
    root = etree.fromstring(data, etree.XMLParser(remove_blank_text=True))
    rows = [
        row
        for row in root.iter()
        if local_name(row) in ROWS
        and local_name(row.getparent()) not in ROWS
        and row.find(".//{*}ForceSide") is None
        and not any(local_name(parent) in ROWS for parent in row.iterancestors())
    ]
    rng = Random(1)

    def changed(name: str, text: str, number: int) -> str:
        if name in SPREADS:
            return f"{float(text) + rng.uniform(-1, 1) * SPREADS[name]:.6f}"
        return f"{number}-{text}" if name in IDS else text

    for number in range(1, -(-entities // each)):
        for row in rows:
            twin = copy.deepcopy(row)
            for element in twin.iter():
                element.text = element.text and changed(local_name(element), element.text, number)
                for name, text in element.items() if element is twin else ():
                    element.set(name, changed(name, text, number))
            row.getparent().append(twin)
    return etree.tostring(root, pretty_print=True)


def seconds(function, repeats):
    """The least processor time of several calls."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        function()
        times.append(time.process_time() - start)
    return min(times)


def reading() -> None:
    print(f"{'format':18}{'sample':>10}{'1,000':>10}{'10,000':>10}{'MB':>6}{'lxml alone':>12}")
    for sample in ("jdafs.xml", "jdafs-access.xml", "combatxxi.xml", "msdl.xml", "c2sim.xml"):
        cells = ""
        for entities in (1, 1_000, 10_000):
            document = Document(sample, enlarged(sample, entities))
            assert len(read_scenario(document).entities) >= entities
            taken = seconds(lambda d=document: read_scenario(d), 50 if entities == 1 else 2)
            cells += f"{taken * 1000:7.{2 if entities == 1 else 0}f} ms"
        floor = seconds(lambda d=document: etree.fromstring(d.data), 1) * 1000
        print(f"{sample:18}{cells}{len(document.data) / 1e6:6.1f}{floor:9.0f} ms")


def orders() -> None:
    print(f"\n{'1,000 orders to move':24}{'writing':>10}{'reading':>10}")
    for sample in ("jdafs.xml", "combatxxi.xml", "msdl.xml", "c2sim.xml"):
        scenario = read_scenario(Document(sample, enlarged(sample, 1_000)))
        moves = [Order(e.id, kind="move", x=e.x + 500, y=e.y) for e in scenario.entities[:1_000]]
        written = Document("orders", write_orders(scenario, moves))
        calls = partial(write_orders, scenario, moves), partial(read_orders, written, scenario)
        print(f"{sample:24}" + "".join(f"{seconds(call, 2) * 1000:7.0f} ms" for call in calls))


def geotiff(cells: int, crs: str | None, width: float, x: float, y: float) -> bytes:
    """Rolling ground on a square grid about (x, y)."""
    wave = 100 * np.sin(np.arange(cells) / 40)
    transform = rasterio.Affine(width / cells, 0, x - width / 2, 0, -width / cells, y + width / 2)
    with rasterio.MemoryFile() as file:
        with file.open("GTiff", cells, cells, 1, crs, transform, "int16") as grid:
            grid.write(300 + wave[:, None] + wave, 1)
        return file.read()


def heights() -> None:
    row = " ".join(f"{300 + n / 10:.1f}" for n in range(1_000)) + "\n"
    header = "ncols 1000 nrows 1000 xllcorner -5000 yllcorner -5000 cellsize 10\n"
    grids = {
        "ASCII, 1,000 × 1,000": ("jdafs.xml", (header + row * 1_000).encode()),
        "GeoTIFF, 1,000 × 1,000": ("jdafs.xml", geotiff(1_000, None, 1e4, 0, 0)),
        "GeoTIFF, 5,000 × 5,000": ("jdafs.xml", geotiff(5_000, None, 1e4, 0, 0)),
        "a degree at 1 second": ("c2sim.xml", geotiff(3_601, "EPSG:4326", 1, 9.5, 52.1)),
    }
    print(f"\n{'heights':24}{'first':>10}{'again':>10}")
    for name, (sample, data) in grids.items():
        document = Document(sample, (SAMPLES / sample).read_bytes())
        copies = [Document(name, bytes(bytearray(data))) for _ in "12"]  # as two requests bring it
        times = (seconds(partial(read_scenario, document, terrain=c), 1) for c in copies)
        print(f"{name:24}" + "".join(f"{taken * 1000:7.0f} ms" for taken in times))


def refusals() -> None:
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    sample = (SAMPLES / "jdafs.xml").read_bytes()
    hostile = {
        "DOCTYPE": f'<!DOCTYPE a [<!ENTITY e0 "x">{entities}]><a>&e10;</a>'.encode(),
        "nested 100,000 deep": b"<a>" * 100_000 + b"</a>" * 100_000,
        'qty="1000000000"': sample.replace(b'qty="2"', b'qty="1000000000"'),
        "15 million elements": b"<a>" + b"<b/>" * 15_000_000 + b"</a>",
        "too many bytes": b"<a>" + b" " * limits.SCENARIO_BYTES + b"</a>",
    }
    with rasterio.MemoryFile() as file:
        huge = {"transform": rasterio.Affine.scale(30), "sparse_ok": True, "tiled": True}
        file.open("GTiff", 60_000, 60_000, 1, dtype="float32", **huge).close()
        grids = {"3.6 billion heights": file.read()}
    grids["too many bytes of heights"] = bytes(limits.TERRAIN_BYTES + 1)

    def cap() -> None:
        resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))

    print("\nmcts inspect under a 1 GiB cap, start-up included")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "input.xml")
        for name, data in (hostile | grids).items():
            path.write_bytes(data)
            start = time.perf_counter()
            files = [SAMPLES / "jdafs.xml", "--terrain", path] if name in grids else [path]
            command = [sys.executable, "-m", "mcts_server", "inspect", *files]
            done = subprocess.run(command, capture_output=True, preexec_fn=cap)
            taken = (time.perf_counter() - start) * 1000
            print(f"{name:26}{taken:5.0f} ms, exit {done.returncode}")


if __name__ == "__main__":
    reading()
    orders()
    heights()
    refusals()
