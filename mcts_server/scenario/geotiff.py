"""Takes all text out of a GeoTIFF, before GDAL sees it.

GDAL and PROJ open the paths and addresses that they find in a file's text, some as soon as the file
is opened. So they are given new directories, with known tags that hold only numbers.
"""

import struct
from typing import NamedTuple

from mcts_server import limits
from mcts_server.errors import InputError
from mcts_server.scenario.xml import parse

_NUMERIC_TAGS = {
    *(254, 256, 257, 258, 262, 277, 284, 320, 338, 339),  # the size and kind of the samples
    *(273, 278, 279, 322, 323, 324, 325),  # their strips or tiles
    *(259, 266, 317, 50674),  # their compression
    *(33550, 33922, 34264, 34736),  # their place, and the parameters of the coordinate system
}
_GEO_KEYS, _GEO_TEXT, _METADATA, _NODATA = 34735, 34737, 42112, 42113
_ASCII, _SHORT = 2, 3
_MOST_IMAGES, _MOST_TAGS = 64, 4096  # the first image is followed by its mask and overviews


class GeoTiff(NamedTuple):
    """A file without its text, and what that text said of the heights."""

    data: bytes
    band: dict[str, str]  # any of "scale", "offset" and "unittype"
    keys: dict[int, int]  # the GeoKeys that are codes


def without_text(data: bytes) -> GeoTiff:
    """The same images, masks and coordinate system, so far as numbers describe them."""
    try:
        return _Tiff(data).without_text()
    except (struct.error, ValueError, OverflowError):
        raise InputError("the grid is damaged: its TIFF tags cannot be read") from None


class _Entry(NamedTuple):
    type: int
    length: int  # in values
    field: bytes  # the values if they fit, and else their offset


class _Tiff:
    """TIFF or BigTIFF. What is new goes at the end, so that every offset stays true."""

    def __init__(self, data: bytes) -> None:
        self.data = bytearray(data)
        self.order = "<" if data.startswith(b"II") else ">"
        count, offset = "QQ" if b"+" in data[:4] else "HI"
        self.count = struct.Struct(self.order + count)
        self.offset = struct.Struct(self.order + offset)
        self.entry = struct.Struct(f"{self.order}HH{offset}{self.offset.size}s")

    def without_text(self) -> GeoTiff:
        first, *others = self.directories()
        images = [{tag: old[tag] for tag in _NUMERIC_TAGS & old.keys()} for old in (first, *others)]
        band, codes = {}, {}
        if _GEO_KEYS in first:
            key = struct.Struct(self.order + "4H")  # its id, tag, count, and value or index
            head, *keys = key.iter_unpack(self.read(first[_GEO_KEYS], 2)[: key.size * _MOST_TAGS])
            keys = [each for each in keys[: head[3]] if each[1] != _GEO_TEXT]
            codes = {id: value for id, tag, _, value in keys if tag == 0}
            table = b"".join(key.pack(*each) for each in [(*head[:3], len(keys)), *keys])
            images[0][_GEO_KEYS] = self.new_entry(_SHORT, len(table) // 2, table)
        if _NODATA in first and (text := self.text(first[_NODATA])):
            number = b"%r\0" % float(text.replace(b",", b"."))
            images[0][_NODATA] = self.new_entry(_ASCII, len(number), number)
        if _METADATA in first and (text := self.text(first[_METADATA])):
            items = parse(text.decode(errors="replace").encode(), limits.SCENARIO_BYTES)
            band = {i.get("role", ""): i.text or "" for i in items.iterfind("Item[@sample='0']")}
        self.link(images)
        return GeoTiff(bytes(self.data), band, codes)

    def directories(self) -> list[dict[int, _Entry]]:
        found: list[dict[int, _Entry]] = []
        (at,) = self.offset.unpack_from(self.data, self.offset.size)
        while at and len(found) < _MOST_IMAGES:
            (count,) = self.count.unpack_from(self.data, at)
            if count > _MOST_TAGS:
                raise ValueError
            start = at + self.count.size
            end = start + count * self.entry.size
            rows = self.entry.iter_unpack(self.data[start:end])
            found.append({tag: _Entry(*rest) for tag, *rest in rows})
            (at,) = self.offset.unpack_from(self.data, end)
        return found

    def link(self, directories: list[dict[int, _Entry]]) -> None:
        """Make these the file's only directories."""
        following = bytes(self.offset.size)
        for entries in reversed(directories):
            rows = b"".join(self.entry.pack(tag, *entries[tag]) for tag in sorted(entries))
            following = self.append(self.count.pack(len(entries)) + rows + following)
        self.data[self.offset.size : 2 * self.offset.size] = following

    def read(self, entry: _Entry, width: int) -> bytes:
        if (size := entry.length * width) <= self.offset.size:
            return entry.field[:size]
        (at,) = self.offset.unpack(entry.field)
        return struct.unpack_from(f"{size}s", self.data, at)[0]

    def text(self, entry: _Entry) -> bytes:
        return self.read(entry, 1).partition(b"\0")[0].strip()

    def new_entry(self, type: int, length: int, values: bytes) -> _Entry:
        fits = len(values) <= self.offset.size
        return _Entry(type, length, values if fits else self.append(values))

    def append(self, values: bytes) -> bytes:
        """Add values to the file, and give their packed offset."""
        self.data += values
        return self.offset.pack(len(self.data) - len(values))
