"""Reads a file of heights, from its content alone: GeoTIFF, DTED, or an ESRI ASCII grid."""

import codecs
import math
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from mcts_server import limits
from mcts_server.errors import Error, InputError, LimitError
from mcts_server.numerals import read_number

# No other of GDAL's drivers is allowed, since some, such as VRT, can name a path or a URL.
_DRIVERS = {
    "GTiff": (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"),
    "DTED": (b"UHL1", b"VOL1", b"HDR1"),
}
_KEYS = "ncols|nrows|[xy]llcorner|[xy]llcenter|cellsize|dx|dy|nodata_value"
_HEADER_LINE = re.compile(rf"\s*({_KEYS})[ \t]+(\S+)".encode(), re.IGNORECASE)
_FEET = {"ft": 0.3048, "foot": 0.3048, "feet": 0.3048, "us survey foot": 1200 / 3937}
_LOWEST, _HIGHEST = -9_999, 100_000  # at or beyond these, a number stands for a missing height


@dataclass(frozen=True)
class Grid:
    """Heights in metres as a file has them, NaN where they are missing."""

    heights: np.ndarray
    transform: tuple[float, ...]  # (a, b, c, d, e, f): x = a column + b row + c, and y likewise
    crs: Any = None  # rasterio's


def read_grid(data: bytes) -> Grid:
    """The grid in a file."""
    if len(data) > limits.TERRAIN_BYTES:
        raise LimitError(f"larger than the limit of {limits.TERRAIN_BYTES:,} bytes")
    driver = next((name for name, starts in _DRIVERS.items() if data.startswith(starts)), None)
    grid = _read_binary(data, driver) if driver else _read_ascii(data.removeprefix(codecs.BOM_UTF8))
    a, b, _, d, e, _ = grid.transform
    if not all(map(math.isfinite, grid.transform)) or a * e == b * d:
        raise InputError("its cells have no size, or no place")
    grid.heights[(grid.heights <= _LOWEST) | (grid.heights >= _HIGHEST)] = np.nan
    return grid


@contextmanager
def gdal() -> Iterator[Any]:
    """rasterio, set to look at no other file, with its errors turned into ours."""
    try:
        import rasterio.warp
    except ImportError:
        raise Error("this grid needs rasterio: pip install 'mcts-server[terrain]'") from None
    settings = {
        "GDAL_PAM_ENABLED": False,
        "GDAL_DISABLE_READDIR_ON_OPEN": "EMPTY_DIR",
        "DTED_VERIFY_CHECKSUM": True,
    }
    try:
        with rasterio.Env(**settings), warnings.catch_warnings(action="ignore"):
            yield rasterio
    except Error:
        raise
    except Exception as error:  # GDAL's errors have no public base class
        cause = re.sub(
            r"(/vsimem/)?[\w/-]*[0-9a-f-]{36}[\w.]*[:,]? ?", "", str(error.__cause__ or error)
        )
        raise InputError(f"the grid is damaged: {cause[:200]}") from None


def _check_size(rows: float, columns: float) -> None:
    if rows * columns > limits.TERRAIN_CELLS:
        raise LimitError(
            f"{columns:,.0f} by {rows:,.0f} heights are more than the limit of "
            f"{limits.TERRAIN_CELLS:,}: crop the grid, or make its cells larger"
        )


def _read_binary(data: bytes, driver: str) -> Grid:
    with gdal() as rasterio, rasterio.MemoryFile(data) as file, file.open(driver=driver) as source:
        for shape in (source.shape, *source.block_shapes):
            _check_size(*shape)
        if source.count != 1 or "complex" in source.dtypes[0]:
            raise InputError("this is a picture, not a grid with one height in each cell")
        if source.transform.is_identity:
            raise InputError("it does not say where it is, or how large its cells are")
        heights = source.read(1, out_dtype=np.float32)
        heights[source.read_masks(1) == 0] = np.nan
        unit = _FEET.get((source.units[0] or "").lower(), 1.0)
        heights *= source.scales[0] * unit
        heights += source.offsets[0] * unit
        return Grid(heights, tuple(source.transform)[:6], source.crs or None)


def _read_ascii(data: bytes) -> Grid:
    """GDAL would need the extra, and would read a damaged number as zero."""
    header, end = {}, 0
    while (line := _HEADER_LINE.match(data, end)) and line[1].lower().decode() not in header:
        key, text = line[1].lower().decode(), line[2].decode("latin-1")
        header[key] = (
            math.nan if text.lower() == "nan" else read_number(text, "," if "," in text else ".")
        )
        end = line.end()
    if not header:
        raise InputError("this is not a grid of heights: give GeoTIFF, DTED or an ESRI ASCII grid")

    def need(*keys: str) -> float:
        if not (found := [header[key] for key in keys if key in header]):
            raise InputError(f"the grid's header has no {keys[0]}")
        return found[0]

    rows, columns = need("nrows"), need("ncols")
    width, depth = need("cellsize", "dx"), need("cellsize", "dy")
    if not (rows >= 1 <= columns and rows % 1 == 0 == columns % 1 and width > 0 < depth):
        raise InputError("nrows and ncols must be whole numbers, and they and cellsize above 0")
    _check_size(rows, columns)
    west = need("xllcorner", "xllcenter") - ("xllcorner" not in header) * width / 2
    south = need("yllcorner", "yllcenter") - ("yllcorner" not in header) * depth / 2
    heights = _numbers(data, end)
    if heights.size != rows * columns:
        raise InputError(
            f"the grid is damaged: {heights.size:,} heights, not {columns:,.0f} by {rows:,.0f}"
        )
    with np.errstate(over="ignore"):
        heights[heights == np.float32(header.get("nodata_value", np.nan))] = np.nan
    return Grid(heights.reshape(int(rows), -1), (width, 0, west, 0, -depth, south + rows * depth))


def _numbers(data: bytes, start: int) -> np.ndarray:
    """All the numbers from a place on. ArcGIS writes a decimal comma where its user would."""
    with warnings.catch_warnings(action="error"), np.errstate(over="ignore"):
        try:
            return np.fromstring(data[start:].replace(b",", b".").strip(), np.float32, sep=" ")
        except (ValueError, DeprecationWarning):
            stray = re.compile(rb"[^\s\d.,eE+-]").search(data, start)
            line = stray and data.count(b"\n", 0, stray.start()) + 1
            place = f"line {line}: " if line else ""
            raise InputError(f"{place}the grid is damaged: a height is not a number") from None
