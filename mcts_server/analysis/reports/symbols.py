"""Which icon an entity's symbol has. `templates/drawing.js` draws them."""

import re

# The first to match counts. Each has the start of its function in a MIL-STD-2525C code, the start
# of a land unit's entity code in 2525D, and words in the name of a type.
_ICONS = {
    "drone": ("UCVU|M[FH]Q", "1219", "drone|uav|uas"),
    "aviation": ("UCV|M[FH]", "120[68]", "helicopter|aircraft"),
    "air defence": ("UCD|EWMA|EWA", "1301", "air defen[cs]e|anti air"),
    "anti-armour": ("UCAA|EWMT", "1204", "anti ?(?:armou?r|tank)|atgm|missile"),
    "mechanised": ("UCI[ZI]|EVA[AI]", "12110[25]", "mechani[sz]ed|armoured vehicle|ifv|apc|bmp"),
    "armour": ("UCA|EVA", "1205", "tank|armou?r|mbt"),
    "reconnaissance": ("UCR", "1213", "recon|reconnaissance|recce|scout"),
    "mortar": ("UCFM|EWO", "1308", "mortar"),
    "artillery": ("UCF|EWH", "1303", "artillery|howitzer|gun"),
    "infantry": ("UCI", "1211", "infantry|rifle|rifleman|soldier|squad|platoon|troop|grenadier"),
    "supply": ("US|EVU", "16", "support|supply|truck|lorry"),
}


def icon(symbol: str, type_name: str) -> str:
    """By an entity's symbol code, or else by the name of its type."""
    code, kind = symbol.upper(), re.sub(r"[^a-z]", " ", type_name.lower())
    for name, (function, number, _) in _ICONS.items():
        if re.match(rf"\D...(?:{function})|.{{4}}10.{{4}}(?:{number})", code):
            return name
    named = (name for name, (*_, words) in _ICONS.items() if re.search(rf"\b(?:{words})s?\b", kind))
    return next(named, "other")
