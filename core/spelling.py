"""Tags that are spelled almost alike."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import combinations

from tagscout.core.text import fold

SHORTEST, LONGEST = 3, 40  # letters in a tag that is compared
LONG = 6  # two words this long are seldom one edit apart by chance
CROWD = 8  # more tags than this that differ in one place are a series, not misspellings
_SLIGHT = re.compile(r"[\u0300-\u036f]|(?<!\d)[ _.'’-]|[ _.'’-](?!\d)")  # accents; separators, except in a number


class Apart(IntEnum):
    """How two spellings differ."""

    ACCENTS = 0  # or separators
    SLIP = 1  # one edit in a long word
    MAYBE = 2  # one edit in a short word


def skeleton(key: str) -> str:
    """A folded tag without its accents and separators."""
    return unicodedata.normalize("NFC", _SLIGHT.sub("", unicodedata.normalize("NFD", key)))


def variants(keys: Sequence[str]) -> Iterator[tuple[int, int, Apart]]:
    """Pairs of tags whose skeletons are equal, or one edit apart, and not in a digit.

    Tags one edit apart become equal once a letter is left out of one or both, so no pair is tried in vain.
    """
    spelled, shortened = defaultdict(list), defaultdict(list)
    for number, key in enumerate(keys):
        spelled[skeleton(key) or key].append(number)
    for word, numbers in spelled.items():
        yield from ((one, other, Apart.ACCENTS) for one, other in combinations(numbers[:CROWD], 2))
        if SHORTEST <= len(word) <= LONGEST:
            for short in {word, *(word[:at] + word[at + 1 :] for at, letter in enumerate(word) if letter.isalpha())}:
                shortened[short].append(word)
    close = {pair for words in shortened.values() if len(words) <= CROWD for pair in combinations(words, 2)}
    for one, other in sorted(close):
        if (apart := _apart(*sorted((one, other), key=len))) is not None:
            yield from ((a, b, apart) for a in spelled[one][:CROWD] for b in spelled[other][:CROWD])


def _apart(short: str, long: str) -> Apart | None:
    """In a short word only an ending or a swap counts: "rail" and "rain" are two words."""
    at = [place for place, (a, b) in enumerate(zip(short, long, strict=False)) if a != b]
    swap = len(short) == len(long) and len(at) == 2 and short[at[0] : at[1] + 1] == long[at[1]] + long[at[0]]
    if len(long) >= LONG:
        return Apart.SLIP if swap or len(at) == 1 or len(short) < len(long) else None
    return Apart.MAYBE if swap or not at else None


def nearest_spellings(text: str, keys: Sequence[str], count: int) -> list[int]:
    """Where the folded tags stand that take the fewest edits to reach from `text`; of equals, the first."""
    from rapidfuzz import distance, process

    found = process.extract(fold(text), keys, scorer=distance.OSA.normalized_similarity, limit=count, score_cutoff=0.6)
    return [place for _, _, place in found]
