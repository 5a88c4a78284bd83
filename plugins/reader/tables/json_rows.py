"""The objects of a JSON array or of JSON Lines, a stretch of the file at a time.

As Python's objects they can take thirty times the room of their text, so a whole file is never parsed at once.
"""

import io
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, TypeAlias

from tagscout.core.errors import UserError

Rows: TypeAlias = list[tuple[int, dict[str, Any]]]  # each with its line, or its place in the array
LONGEST = 4 << 20  # characters in a row

# Numbers keep their spelling: 1990.10 is not 1990.1.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=lambda _: None)
_OPENING = re.compile(r"\s*(?:(\[)\s*(\]\s*\Z)?)?")
_AFTER_ITEM, _AFTER_LINE = re.compile(r"\s*(?:(,)\s*|\]\s*\Z)"), re.compile(r"\s*()")


def json_rows(path: Path, file: IO[bytes]) -> Iterator[Rows]:
    text, number = io.TextIOWrapper(file, "utf-8-sig"), 1
    try:
        window = text.read(LONGEST)
        opening = _match(_OPENING, window, 0)
        in_array, at, is_open = bool(opening[1]), opening.end(), opening[1] and not opening[2]
        number += 0 if in_array else opening[0].count("\n")
        while True:
            # A row that starts in the first half lies wholly in the window, unless it is too long.
            window, at, rows = window[at:] + (more := text.read(LONGEST)), 0, []
            while at < len(window) - LONGEST * bool(more):
                row, end = _DECODER.raw_decode(window, at)
                if not isinstance(row, dict) or end - at > LONGEST:
                    raise ValueError("no object, or too long")
                rows.append((number, row))
                after = _match(_AFTER_ITEM if in_array else _AFTER_LINE, window, end)
                number += 1 if in_array else window.count("\n", at, after.end())
                at, is_open = after.end(), after[1]
            if rows:
                yield rows
            if not more:
                break
        if is_open:
            raise ValueError("the array is cut off")
    except (ValueError, RecursionError) as error:
        raise UserError(
            f"{path}, row {number}: unreadable JSON ({getattr(error, 'msg', error)}). "
            f"Write one object a line, or one array of objects, each of at most {LONGEST >> 20} MiB."
        ) from error


def _match(pattern: re.Pattern[str], text: str, at: int) -> re.Match[str]:
    if not (match := pattern.match(text, at)):
        raise ValueError("the array is cut off, or lacks a comma")
    return match
