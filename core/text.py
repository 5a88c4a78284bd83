"""Text: when two spellings are the same tag, and sorted names that are looked up without a dictionary."""

import re
import unicodedata
from bisect import bisect_left
from dataclasses import dataclass

import pyarrow as pa

from tagscout.core.arrays import Ints

# How a formula starts. Apostrophes before it count, so that a text's own apostrophe is told from an added one.
FORMULA = r"'*[=+\-@\t\r]"
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def fold(text: str) -> str:
    """The key shared by spellings that differ only in letter case, Unicode form or spacing."""
    return " ".join(unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold()).split())


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def for_xml(text: str, stand_in: str = "") -> str:
    """Without the characters that XML cannot hold."""
    return _NOT_XML.sub(stand_in, text)


def locate(ordered: pa.Array, text: str) -> int | None:
    """Where `text` stands in a sorted array of strings."""
    at = _place(ordered, text)
    return at if at < len(ordered) and ordered[at].as_py() == text else None


@dataclass(frozen=True)
class Vocabulary:
    """Distinct names, numbered in the order of their folded keys and shown in their commonest spelling."""

    keys: pa.Array
    spellings: pa.Array

    def __len__(self) -> int:
        return len(self.keys)

    def __getitem__(self, number: int) -> str:
        return self.spellings[int(number)].as_py()

    def take(self, numbers: Ints) -> list[str]:
        return self.spellings.take(numbers).to_pylist()

    def find(self, text: str) -> int | None:
        """The number of a name, in any spelling."""
        return locate(self.keys, fold(text))

    def starting_with(self, text: str) -> range:
        """The numbers of the names that begin with `text`."""
        prefix = fold(text)
        return range(_place(self.keys, prefix), _place(self.keys, prefix + "\U0010ffff"))


def _place(ordered: pa.Array, text: str) -> int:
    return bisect_left(ordered, text, key=pa.StringScalar.as_py)
