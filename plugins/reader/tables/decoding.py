"""From a text file's bytes to UTF-8."""

import math
import re
from pathlib import Path

from charset_normalizer import from_bytes

from tagscout.core.errors import UserError

ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # with more to choose from, short Windows-1252 files are misjudged
CHECKED = 1 << 20  # characters, from the first that is not ASCII
_ODD = r"[^\x00-\x7f\xa0…‘’“”•–—«»°º·´×€]"
# What other code pages become in Windows-1252, and Western text never is: собака as ñîáàêà, Wrocław as Wroc³aw.
_GARBLED = re.compile(rf"{_ODD}(?:{_ODD}{{2}}(?:{_ODD}|(?<![A-Za-z]...)(?![A-Za-z]))|(?<=[a-z][³¹¿])[a-z])")
_REMEDY = (
    "Save it as CSV in UTF-8, or name its encoding, such as cp1251, cp1250 or shift_jis: "
    "reader.table.encoding=NAME for a source, evaluation.encoding or --encoding for others."
)


def read_utf8(path: Path, encoding: str | None) -> bytes:
    data = path.read_bytes()
    try:
        text = data.decode(encoding).removeprefix("\ufeff") if encoding else _decoded(path, data)
        return text.encode()
    except LookupError as error:
        raise UserError(f"Unknown encoding {encoding!r}. Use a name such as cp1251 or shift_jis.") from error
    except UnicodeError as error:
        raise UserError(f"{path} is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}. {_REMEDY}") from error


def _decoded(path: Path, data: bytes) -> str:
    if not (matches := from_bytes(data, cp_isolation=ENCODINGS, threshold=math.inf, preemptive_behaviour=False)):
        raise UnicodeError
    # Of those that fit, the first: by its scores, UTF-8 with rare letters can lose to Windows-1252.
    match = min(matches, key=lambda match: ENCODINGS.index(match.encoding))
    text = str(match)
    first = match.encoding == "cp1252" and re.search(_ODD, text)
    if first and (garbled := _GARBLED.search(text, first.start(), first.start() + CHECKED)):
        line = text.count("\n", 0, garbled.start()) + 1
        raise UserError(f"{path}, line {line}: read as Windows-1252 it has {garbled[0]!r}, which is no word. {_REMEDY}")
    return text
