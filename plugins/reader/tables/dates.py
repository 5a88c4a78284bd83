"""A column of dates in any usual spelling, parsed without a Python call a row."""

from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tagscout.core.arrays import Bools, Ints
from tagscout.core.errors import UserError

DAY = 86_400
SERIAL_1970 = 25_569  # a spreadsheet's number for 1 January 1970
NO_OFFSET = 9_999
# How month names begin in English, German, French, Spanish, Italian, Portuguese and Dutch.
MONTHS = (
    "jan|jän|ene|gen", "feb|fév|fev", "mar|mär|mrz|mrt|maa", "apr|avr|abr", "may|mai|mag|mei", "jun|juin|giu",
    "jul|juil|lug", "aug|aoû|ago", "sep|set", "oct|okt|ott|out", "nov", "dec|dez|déc|dic",
)  # fmt: skip

_PLAIN = r"^\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])[T ]([01]\d|2[0-3]):[0-5]\d:[0-5]\d$"
_CLOCK = (
    r"(?:(?:t|_|,? +(?:at )?)(?P<hour>\d\d?)[:.h]?(?P<minute>\d\d)(?:[:.]?(?P<second>\d\d)(?:[.,]\d+)?)?"
    r"[ \x{202f}]?(?:(?P<half>[ap])\.?m\.?|uhr)?)?"
    r" ?(?P<utc>z|utc|gmt)?(?:(?P<sign>[+-])(?P<zone>\d\d):?(?P<part>\d\d)?)?$"
)
_WEEKDAY = r"^(?:\pL+\.?,? )?"
_SPELLINGS = (
    r"^(?P<year>\d{4})[-/.:年] ?(?P<month>\d\d?)[-/.:月] ?(?P<day>\d\d?)[.日]?",
    r"^(?P<first>\d\d?)[-/.] ?(?P<next>\d\d?)[-/.] ?(?P<year>\d{4}|\d\d)",
    _WEEKDAY
    + r"(?P<day>\d\d?)(?:st|nd|rd|th|er|\.| de)?[- /]?(?P<name>\pL{3,})(?:[.,]| de)?[- /]?(?P<year>\d{4}|\d\d)",
    _WEEKDAY + r"(?P<name>\pL{3,})\.? (?P<day>\d\d?)(?:st|nd|rd|th)?,? (?P<year>\d{4})",
    r"^(?P<year>(?:18|19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)",
)


def parse_dates(texts: pa.Array, rows: Ints, day_first: bool | None) -> tuple[pa.Array, pa.Array]:
    """Times on the camera's clock, and their minutes east of UTC. What is no date is null.

    Whether 02/03/2019 starts with its day is decided once for the column, unless `day_first` says.
    """
    seconds, offsets = np.full(len(texts), np.nan), np.full(len(texts), NO_OFFSET, np.int16)
    left = pc.indices_nonzero(texts.is_valid()).to_numpy()

    plain = _mask(pc.match_substring_regex(texts, _PLAIN))
    try:
        seconds[plain] = texts.filter(plain).cast(pa.timestamp("s")).cast(pa.int64())
        left = left[~plain[left]]
    except pa.ArrowInvalid:  # a 31 February among them
        pass

    for spelling in _SPELLINGS:
        found = pc.extract_regex(pc.utf8_lower(texts.take(left)), spelling + _CLOCK)
        matched = _mask(found.is_valid())
        at, found, left = left[matched], found.filter(matched), left[~matched]
        parts = {field.name: found.field(field.name) for field in found.type}
        if "first" in parts:
            first = _day_comes_first(parts, texts.take(at), rows[at]) if day_first is None else day_first
            parts["day"], parts["month"] = (parts["first"], parts["next"])[:: 1 if first else -1]
        seconds[at], offsets[at] = _seconds(parts), _offsets(parts)

    for pattern, unit, zero in (
        (r"\d{5}([.,]\d+)?", DAY, SERIAL_1970),
        (r"\d{9,10}(\.\d+)?", 1, 0),
        (r"\d{12,13}", 1e-3, 0),
    ):
        at = left[_mask(pc.match_substring_regex(texts.take(left), f"^{pattern}$"))]
        numbers = pc.replace_substring(texts.take(at), ",", ".").cast(pa.float64()).to_numpy()
        seconds[at], offsets[at] = np.round((numbers - zero) * unit), NO_OFFSET if zero else 0

    missing = np.isnan(seconds)
    times = pa.array(np.nan_to_num(seconds).astype(np.int64), pa.timestamp("s"), mask=missing)
    return times, pa.array(offsets, mask=missing | (np.abs(offsets) > 14 * 60))


def _mask(flags: pa.Array) -> Bools:
    return flags.fill_null(False).to_numpy(zero_copy_only=False)


def _whole(digits: pa.Array) -> Ints:
    return pc.ascii_lpad(digits, 1, "0").cast(pa.int64()).to_numpy()


def _day_comes_first(parts: dict[str, pa.Array], texts: pa.Array, rows: Ints) -> bool:
    first, following = _whole(parts["first"]), _whole(parts["next"])
    real = (np.minimum(first, following) >= 1) & (np.minimum(first, following) <= 12)
    days, months, either = (np.flatnonzero(real & it) for it in (first > 12, following > 12, first != following))
    if not len(either) or bool(len(days)) != bool(len(months)):
        return not len(months)
    examples = [
        f"{texts[at].as_py()!r} in row {rows[at]}" for at in ([days[0], months[0]] if len(days) else either[:1])
    ]
    raise UserError(
        f"The dates are ambiguous: {' and '.join(examples)} could mean that the day or the month comes first. "
        "Add reader.table.day_first=true or reader.table.day_first=false."
    )


def _seconds(parts: dict[str, pa.Array]) -> np.ndarray:
    year, day, hour, minute, second = (_whole(parts[name]) for name in ("year", "day", "hour", "minute", "second"))
    if "name" in parts:
        named = [_mask(pc.match_substring_regex(parts["name"], f"^(?:{starts})")) for starts in MONTHS]
        month = np.select(named, list(range(1, 13)))
    else:
        month = _whole(parts["month"])
    short = _mask(pc.equal(pc.binary_length(parts["year"]), 2))
    year = np.where(short, year + np.where(year <= date.today().year % 100, 2000, 1900), year)  # none is in the future
    morning, evening = (_mask(pc.equal(parts["half"], half)) for half in "ap")
    hour = np.where(morning | evening, hour % 12 + 12 * evening, hour)

    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    start, end = (edge.astype("datetime64[D]").astype(np.int64) for edge in (months, months + 1))
    real = (year > 0) & (month >= 1) & (month <= 12) & (day >= 1) & (day <= end - start)
    real &= (hour < 24) & (minute < 60) & (second < 60)
    return np.where(real, (start + day - 1) * DAY + hour * 3600 + minute * 60 + second, np.nan)


def _offsets(parts: dict[str, pa.Array]) -> Ints:
    minutes = _whole(parts["zone"]) * 60 + _whole(parts["part"])
    given = [
        _mask(pc.equal(parts["sign"], "+")),
        _mask(pc.equal(parts["sign"], "-")),
        _mask(pc.not_equal(parts["utc"], "")),
    ]
    return np.select(given, [minutes, -minutes, 0], NO_OFFSET)
