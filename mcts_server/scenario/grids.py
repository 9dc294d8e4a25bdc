"""Reads a file of heights, from its content alone: GeoTIFF, DTED, or an ESRI ASCII grid."""

import codecs
import math
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mcts_server import limits
from mcts_server.errors import Error, InputError, LimitError
from mcts_server.numerals import number_readings, read_number
from mcts_server.scenario.geotiff import GeoTiff, without_text
from mcts_server.scenario.length_units import metres_in

# No other of GDAL's drivers is allowed, since some, such as VRT, can name a path or a URL.
_DRIVERS = {
    "GTiff": (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"),
    "DTED": (b"UHL1", b"VOL1", b"HDR1"),
}
_KEYS = "ncols|nrows|[xy]llcorner|[xy]llcenter|cellsize|dx|dy|nodata_value"
_HEADER_LINE = re.compile(rf"\s*({_KEYS})[ \t]+(\S+)".encode(), re.IGNORECASE)
_DECIMAL_COMMA = re.compile(rb",(?!\d{3}\b)|\d{4},|\b0,")  # one that cannot mark thousands
_VOIDS = -99_999, -32_768, -32_767, -9_999  # stand for a missing height, in any unit or scale
_LOWEST, _HIGHEST = -9_999, 9_000  # metres: at or beyond these, so does any number
_COARSEST_DEGREES = 0.1  # a cell of 11 km; as metres, it would be finer than any battle needs
_MODEL_TYPE, _DATUM, _VERTICAL_UNIT, _USER_DEFINED = 1024, 2050, 4099, 32767  # of GeoKeys
_VERTICAL_SYSTEM = 4096
_NO_UNIT = "The grid does not state the unit of its heights, so they were taken for metres."


@dataclass(frozen=True)
class Grid:
    """Heights in metres as a file has them, NaN where they are missing."""

    heights: np.ndarray
    transform: tuple[float, ...]  # (a, b, c, d, e, f): x = a column + b row + c, and y likewise
    crs: Any = None  # rasterio's
    notes: tuple[str, ...] = ()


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
    if not grid.crs and _looks_like_degrees(grid):
        note = "The grid names no coordinate system. Its numbers were taken for degrees on WGS 84."
        with gdal() as rasterio:
            return replace(grid, crs=rasterio.CRS.from_epsg(4326), notes=(*grid.notes, note))
    return grid


def _looks_like_degrees(grid: Grid) -> bool:
    a, b, west, d, e, north = grid.transform
    on_the_globe = -181 <= west <= 360 and abs(north) <= 91  # an edge may be half a cell over
    return on_the_globe and max(map(abs, (a, b, d, e))) < _COARSEST_DEGREES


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
    # GDAL only compares the text of a DTED file with fixed words.
    data, band, keys = without_text(data) if driver == "GTiff" else GeoTiff(data, {}, {})
    with gdal() as rasterio, rasterio.MemoryFile(data) as file, file.open(driver=driver) as source:
        for shape in (source.shape, *source.block_shapes):
            _check_size(*shape)
        crs, stored = source.crs or None, source.dtypes[0]
        unit = band.get("unittype", "").strip() or keys.get(_VERTICAL_UNIT) or source.units[0]
        scale = float(band.get("scale", source.scales[0]))
        offset = float(band.get("offset", source.offsets[0]))
        if source.count != 1 or "complex" in stored or source.colorinterp[0].name == "palette":
            raise InputError("this is a picture, not a grid with one height in each cell")
        if stored.endswith("int8") and not unit and scale == 1:
            raise InputError(
                "this seems to be a picture, such as shaded relief: its cells are single bytes "
                "with no unit. If they are heights, state their unit, as gdal_edit -units m does"
            )
        if source.transform.is_identity:
            raise InputError("it does not say where it is, or how large its cells are")
        if (crs or _MODEL_TYPE in keys) and not (crs and (crs.is_projected or crs.is_geographic)):
            raise InputError(
                "its coordinate system is unknown, or given only as text, which is not read. "
                "Convert it to one with an EPSG code, as gdalwarp -t_srs EPSG:4326 does"
            )
        metres = metres_in(unit) if unit else 1.0
        if _is_depth(rasterio, keys.get(_VERTICAL_SYSTEM)):
            metres = -metres
        heights = source.read(1, out_dtype=np.float32)
        voids = (*_VOIDS, np.iinfo(stored).max) if "int" in stored else _VOIDS
        heights[(source.read_masks(1) == 0) | np.isin(heights, np.array(voids, "f"))] = np.nan
        heights *= scale * metres
        heights += offset * metres
        notes = [] if unit else [_NO_UNIT]
        if not unit and crs and crs.is_projected and crs.linear_units_factor[1] != 1:
            notes = [f"{_NO_UNIT} That may well be wrong: its x and y are not in metres."]
        if crs and keys.get(_DATUM) == _USER_DEFINED and "TOWGS84" not in crs.to_wkt():
            notes.append("The grid's datum has no EPSG code, so it was taken for WGS 84.")
        return Grid(heights, tuple(source.transform)[:6], crs, tuple(notes))


def _is_depth(rasterio: Any, code: int | None) -> bool:
    """Whether a vertical coordinate system counts downwards. GDAL omits that of a GeoTIFF 1.0."""
    with suppress(rasterio.errors.CRSError):
        return bool(code) and ",DOWN]" in rasterio.CRS.from_epsg(code).to_wkt()
    return False


def _read_ascii(data: bytes) -> Grid:
    """GDAL would need the extra, and would read a damaged number as zero."""
    header, end, void = {}, 0, b""
    while (line := _HEADER_LINE.match(data, end)) and line[1].lower().decode() not in header:
        key, text, end = line[1].lower().decode(), line[2].decode("latin-1"), line.end()
        if key == "nodata_value" and not number_readings(text):  # a word, such as null or NA
            header[key], void = math.nan, line[2][:20]
        else:
            header[key] = read_number(text, "," if "," in text else ".")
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
    if void:
        data = data[:end] + re.sub(rb"(?i)(?<!\S)%b(?!\S)" % re.escape(void), b"nan", data[end:])
    heights = _numbers(data, end)
    if heights.size != rows * columns:
        raise InputError(
            f"the grid is damaged: {heights.size:,} heights, not {columns:,.0f} by {rows:,.0f}"
        )
    with np.errstate(over="ignore"):
        heights[heights == np.float32(header.get("nodata_value", np.nan))] = np.nan
    transform = width, 0, west, 0, -depth, south + rows * depth
    return Grid(heights.reshape(int(rows), -1), transform, notes=(_NO_UNIT,))


def _numbers(data: bytes, start: int) -> np.ndarray:
    """All the numbers from a place on. ArcGIS writes a decimal comma where its user would."""
    if data.find(b",", start) >= 0 and not _DECIMAL_COMMA.search(data, start):
        raise InputError("its commas could mark thousands or decimals: write 1100 or 1.1")
    with warnings.catch_warnings(action="error"), np.errstate(over="ignore"):
        try:
            return np.fromstring(data[start:].replace(b",", b".").strip(), np.float32, sep=" ")
        except (ValueError, DeprecationWarning):
            stray = re.compile(rb"[^\s\d.,e+-]").search(data.lower().replace(b"nan", b"000"), start)
            line = stray and data.count(b"\n", 0, stray.start()) + 1
            place = f"line {line}: " if line else ""
            raise InputError(f"{place}the grid is damaged: a height is not a number") from None
