"""Put keywords into an XMP packet, and leave its other bytes as they are."""

import re
from collections.abc import Sequence
from typing import TypeAlias
from xml.parsers import expat
from xml.sax.saxutils import escape, quoteattr

from tagscout.core.text import for_xml
from tagscout.plugins.reader.metadata.values import BrokenError
from tagscout.plugins.reader.metadata.xmp import DIGIKAM_PATHS, LIGHTROOM_PATHS, RDF, SUBJECT

Span: TypeAlias = tuple[int, int]

# Each property's prefix, and its kind of list.
PROPERTIES = {SUBJECT: ("dc", "Bag"), LIGHTROOM_PATHS: ("lr", "Bag"), DIGIKAM_PATHS: ("digiKam", "Seq")}
_RDF = f'xmlns:rdf="{RDF[1:-1]}"'
_OPENING = (
    '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>\n'
    f'<x:xmpmeta xmlns:x="adobe:ns:meta/">\n <rdf:RDF {_RDF}>\n  <rdf:Description rdf:about="">\n   '
)
_CLOSING = '\n  </rdf:Description>\n </rdf:RDF>\n</x:xmpmeta>\n<?xpacket end="w"?>\n'
BLANK = (_OPENING + _CLOSING).encode()
_TAG = re.compile(rb"""<(?:[^>"']|"[^"]*"|'[^']*')*+>""")
_ATTRIBUTE = re.compile(rb"""\s+(?:[^\s=:]+:)?([^\s=:]+)\s*=\s*(?:"[^"]*"|'[^']*')""")


def with_keywords(packet: bytes | None, tags: Sequence[str], paths: Sequence[str]) -> bytes:
    """A well-formed `packet`, or a new one, with these keywords and hierarchies in place of its own."""
    slashed = [path.translate({ord("|"): "/", ord("/"): "|"}) for path in paths]
    properties = "\n   ".join(map(_property, PROPERTIES, (tags, paths, slashed)))
    if packet is None:
        return (_OPENING + properties + _CLOSING).encode()

    spans, attributes, end, about = _find_keywords(packet)
    if spans:  # the first is replaced, and the others go with the space before them
        edits = [(*spans[0], properties), *((len(packet[:start].rstrip()), stop, "") for start, stop in spans[1:])]
    else:
        description = (
            f" <rdf:Description {_RDF} rdf:about={quoteattr(about)}>\n   {properties}\n  </rdf:Description>\n "
        )
        edits = [(end, end, description)]
    for start, stop, text in sorted(edits + [(*span, "") for span in attributes], reverse=True):
        packet = packet[:start] + text.encode() + packet[stop:]
    return packet


def _property(name: str, values: Sequence[str]) -> str:
    (prefix, kind), (namespace, _, local) = PROPERTIES[name], name[1:].partition("}")
    items = "".join(f"     <rdf:li>{escape(for_xml(value))}</rdf:li>\n" for value in values)
    opening = f'<{prefix}:{local} xmlns:{prefix}="{namespace}" {_RDF}>'
    return f"{opening}\n    <rdf:{kind}>\n{items}    </rdf:{kind}>\n   </{prefix}:{local}>"


def _find_keywords(packet: bytes) -> tuple[list[Span], list[Span], int, str]:
    """Where keywords stand as elements and as attributes, where the RDF closes, and what it is about."""
    parser = expat.ParserCreate(namespace_separator="}")
    opened: list[tuple[str, int, dict[str, str]]] = []
    spans, attributes, ends, abouts = list[Span](), list[Span](), list[int](), [""]

    def close(_: str) -> None:
        (name, start, values), above = opened.pop(), [name for name, _, _ in opened[-2:]]
        tag = _TAG.match(packet, start)
        if not tag or b"\0" in tag[0]:
            raise BrokenError("it is not in UTF-8")
        empty = tag[0].endswith(b"/>")
        if name in PROPERTIES and above[:1] == [RDF + "RDF"]:
            spans.append((start, tag.end() if empty else packet.index(b">", parser.CurrentByteIndex) + 1))
        elif name == RDF + "RDF" and not empty:
            ends.append(parser.CurrentByteIndex)
        elif above[-1:] == [RDF + "RDF"]:
            abouts.append(values.get(RDF[1:] + "about", ""))
            ours = [key.partition("}")[2].encode() for key in values if "{" + key in PROPERTIES]
            attributes.extend(it.span() for it in _ATTRIBUTE.finditer(packet, *tag.span()) if it[1] in ours)

    def declared(version: str, encoding: str | None, standalone: int) -> None:
        if encoding and encoding.lower() != "utf-8":
            raise BrokenError("it is not in UTF-8")

    parser.StartElementHandler = lambda name, values: opened.append(("{" + name, parser.CurrentByteIndex, values))
    parser.EndElementHandler, parser.XmlDeclHandler = close, declared
    try:
        parser.Parse(packet.rstrip(b"\0"), True)
    except expat.ExpatError as error:
        raise BrokenError(f"it is not well-formed XML: {error}") from error
    if not ends:
        raise BrokenError("it holds no XMP")
    return spans, attributes, ends[0], abouts[-1]
