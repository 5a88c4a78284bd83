"""IPTC's older records (IIM), and the Photoshop resources that carry them."""

import struct
from collections import defaultdict

from tagscout.plugins.reader.metadata.values import BrokenError, Facts, distinct, facts, text_of, when

RECORDS, DIGEST = 0x0404, 0x0425
TITLE, KEYWORD, DATE, TIME, CREATOR, CITY, SUBLOCATION, CAPTION = 5, 25, 55, 60, 80, 90, 92, 120


def photoshop_resources(data: bytes) -> dict[int, bytes]:
    resources, at = {}, 0
    while data[at : at + 4] == b"8BIM":
        kind, name_size = struct.unpack_from(">HB", data, at + 4)
        at += 6 + (name_size + 2 & ~1)
        (size,) = struct.unpack_from(">I", data, at)
        resources[kind] = data[at + 4 : at + 4 + size]
        at += 4 + size + size % 2
    return resources


def iptc_facts(data: bytes) -> Facts:
    found: defaultdict[int, list[str]] = defaultdict(list)
    at = 0
    while data[at : at + 1] == b"\x1c":
        record, field, size = struct.unpack_from(">BBH", data, at + 1)
        at += 5
        if size & 0x8000:  # a long field: this is the size of its size
            size, at = int.from_bytes(data[at : at + size - 0x8000]), at + size - 0x8000
        if at + size > len(data):
            raise BrokenError("it is cut off")
        if record == 2:
            found[field].append(text_of(data[at : at + size]))
        at += size
    return facts(
        tags=distinct(found[KEYWORD]),
        title=" ".join(found[TITLE]),
        caption=" ".join(found[CAPTION]),
        owner="; ".join(distinct(found[CREATOR])),
        place=", ".join(distinct(found[SUBLOCATION] + found[CITY])),
        when=when("T".join(found[DATE][:1] + found[TIME][:1])),
    )
