"""XMP, inside a picture or beside it."""

from collections import defaultdict
from collections.abc import Iterable
from xml.etree.ElementTree import Element, ParseError, fromstring

from tagscout.plugins.reader.metadata.values import (
    MOST_METADATA_BYTES,
    MOST_NESTING,
    BrokenError,
    Facts,
    angle,
    best_time,
    distinct,
    facts,
    when,
    where,
)

RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
DC = "{http://purl.org/dc/elements/1.1/}"
EXIF = "{http://ns.adobe.com/exif/1.0/}"
PHOTOSHOP = "{http://ns.adobe.com/photoshop/1.0/}"
REGIONS = "{http://www.metadataworkinggroup.com/schemas/regions/}"
SUBJECT = DC + "subject"
LIGHTROOM_PATHS = "{http://ns.adobe.com/lightroom/1.0/}hierarchicalSubject"
DIGIKAM_PATHS = "{http://www.digikam.org/ns/1.0/}TagsList"
WINDOWS_PATHS = (
    "{http://ns.microsoft.com/photo/1.0/}LastKeywordXMP",
    "{http://ns.microsoft.com/photo/1.0}LastKeywordXMP",
)
PERSON_SHOWN = "{http://iptc.org/std/Iptc4xmpExt/2008-02-29/}PersonInImage"
WINDOWS_PERSON = "{http://ns.microsoft.com/photo/1.2/t/Region#}PersonDisplayName"
MOST_ELEMENTS = 500_000


def parse_xmp(data: bytes) -> Element:
    """The packet's root. It is refused before it can fill memory: too large, too deep, or with entities."""
    if len(data) > MOST_METADATA_BYTES:
        raise BrokenError(f"it is larger than {MOST_METADATA_BYTES >> 20} MiB")
    if b"<!DOCTYPE" in (data if b"\0" not in data[:4] else data.replace(b"\0", b"")):
        raise BrokenError("it declares a DOCTYPE, which XMP forbids")
    if data.count(b"<") + data.count(b"=") > 2 * MOST_ELEMENTS:
        raise BrokenError(f"it has over {MOST_ELEMENTS:,} elements")
    try:
        root = fromstring(data if b"\0" in data[:4] else data.strip(b"\0 \t\r\n"))
    except (ParseError, ValueError, LookupError) as error:
        raise BrokenError(f"it is not well-formed XML: {error}") from error
    level = [root]
    for _ in range(MOST_NESTING):
        if not (level := [child for element in level for child in element]):
            return root
    raise BrokenError(f"it is nested over {MOST_NESTING} deep")


def xmp_facts(packets: Iterable[bytes]) -> Facts:
    """What the packets say. An empty list of keywords is kept: someone removed them."""
    found: defaultdict[str, list[str]] = defaultdict(list)
    people: list[str] = []
    for root in map(parse_xmp, packets):
        for description in (it for rdf in root.iter(RDF + "RDF") for it in rdf):
            for name, value in description.items():
                found[name].append(value)
            for element in description:
                if element.tag.endswith(("}Regions", "}RegionInfo")):
                    people += _named_regions(element)
                else:
                    found[element.tag] += _values(element)

    def first(name: str) -> str:
        return next(iter(distinct(found[name])), "")

    has_keywords = SUBJECT in found
    slashed = found[DIGIKAM_PATHS] or found[WINDOWS_PATHS[0]] or found[WINDOWS_PATHS[1]]
    paths = distinct(found[LIGHTROOM_PATHS] or (path.replace("/", "|") for path in slashed))
    tags = distinct(found[SUBJECT] if has_keywords else map(leaf, paths))
    return ({"tags": tags, "hierarchies": []} if has_keywords else {}) | facts(
        tags=tags,
        hierarchies=paths,
        people=distinct(people + found[PERSON_SHOWN]),
        title=first(DC + "title"),
        caption=first(DC + "description"),
        owner="; ".join(distinct(found[DC + "creator"])),
        place=", ".join(
            distinct(found["{http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/}Location"] + found[PHOTOSHOP + "City"])
        ),
        when=best_time(when(first(EXIF + "DateTimeOriginal")), when(first(PHOTOSHOP + "DateCreated"))),
        digitized=when(first("{http://ns.adobe.com/xap/1.0/}CreateDate")),
        where=where(angle(first(EXIF + "GPSLatitude")), angle(first(EXIF + "GPSLongitude"))),
    )


def leaf(path: str) -> str:
    """The keyword that a hierarchy ends in."""
    return path.rpartition("|")[2]


def _values(element: Element) -> list[str]:
    """A property's text, or its list's items with the default language first."""
    if not len(element):
        return [element.text or ""]
    items = sorted(element[0], key=lambda item: "x-default" not in item.attrib.values())
    return [item.text or "" for item in items]


def _named_regions(regions: Element) -> list[str]:
    names = []
    for region in regions.iter(RDF + "li"):
        fields = {name: value for part in region.iter() for name, value in (*part.items(), (part.tag, part.text or ""))}
        if fields.get(REGIONS + "Type", "Face") in ("Face", "Pet"):  # not a focus point or a bar code
            names.append(fields.get(REGIONS + "Name") or fields.get(WINDOWS_PERSON, ""))
    return names
