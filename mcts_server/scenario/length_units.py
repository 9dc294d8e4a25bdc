"""The units of length in which a grid may give its heights."""

import re

from mcts_server.errors import InputError

_METRES = {  # by EPSG code, and by name as `metres_in` spells it
    1.0: "9001 m metre",
    0.1: "dm decimetre",
    0.01: "1033 cm centimetre",
    0.001: "1025 mm millimetre",
    1000.0: "9036 km kilometre",
    0.3048: "9002 ft internationalft ftinternational intlft ftintl",
    1200 / 3937: "9003 ftus usft ussurveyft surveyft ftussurvey",
    0.3048007491: "9095 britishft1936",
}


def metres_in(unit: str | int) -> float:
    """The length of a unit, from its EPSG code or its name, however that is spelt."""
    key = re.sub(r"[\W_]", "", str(unit).lower())
    key = re.sub(r"met(er|re)s?", "metre", re.sub(r"foot|feet", "ft", key))
    for metres, names in _METRES.items():
        if key in names.split():
            return metres
    raise InputError(
        f"its heights are in {str(unit)[:40]!r}, which is not a known unit of length. If they are "
        "heights, state m, dm, cm, mm, km, ft or ftUS, as gdal_edit -units does"
    )
