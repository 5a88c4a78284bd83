"""The page's own addresses. Ids, tags and names go in the query, where no character of theirs is special."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode
from zlib import crc32


def address(path: str, **query: Any) -> str:
    """`path` with those parts of the query that are given."""
    given = urlencode({name: value for name, value in query.items() if value is not None and value != ""})
    return f"{path}?{given}" if given else path


def picture_address(card: Mapping[str, Any], size: str = "small") -> str | None:
    """Where a photo's picture is, if it has one. The address changes with the file, so browsers may keep it."""
    version = crc32(f"{card['pixels']}{card['stamp']}".encode())
    return card["pixels"] and address("/picture", id=card["id"], size=size, v=f"{version:x}")
