"""Tags that are spelled almost alike."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from itertools import combinations

import numpy as np
import pyarrow.compute as pc

from tagscout.core.arrays import Ints, best
from tagscout.core.text import Vocabulary, fold

SHORTEST, LONGEST = 3, 40  # letters in a tag that is compared
CROWD = 8  # more tags than this that differ in one place are a series, not misspellings
MOST_COMPARED = 2000  # with what somebody asked for
_SLIGHT = re.compile(r"[\u0300-\u036f]|(?<!\d)[ _.'’-]|[ _.'’-](?!\d)")  # accents; separators, except in a number


def skeleton(key: str) -> str:
    """A folded tag without its accents and separators."""
    return unicodedata.normalize("NFC", _SLIGHT.sub("", unicodedata.normalize("NFD", key)))


def variants(keys: Sequence[str]) -> Iterator[tuple[int, int, bool]]:
    """Pairs of tags, and whether their skeletons are equal. If not, they are one edit apart, and not in a digit.

    Tags one edit apart become equal once a letter is left out of one or both, so no pair is tried in vain.
    """
    spelled, shortened = defaultdict(list), defaultdict(list)
    for number, key in enumerate(keys):
        spelled[skeleton(key) or key].append(number)
    for word, numbers in spelled.items():
        yield from ((one, other, True) for one, other in combinations(numbers[:CROWD], 2))
        if SHORTEST <= len(word) <= LONGEST:
            for short in {word, *(word[:at] + word[at + 1 :] for at, letter in enumerate(word) if letter.isalpha())}:
                shortened[short].append(word)
    close = {pair for words in shortened.values() if len(words) <= CROWD for pair in combinations(words, 2)}
    for one, other in sorted(close):
        if len(one) != len(other) or _one_slip(one, other):
            yield from ((a, b, False) for a in spelled[one][:CROWD] for b in spelled[other][:CROWD])


def _one_slip(one: str, other: str) -> bool:
    """Whether two words of one length differ in one letter, or by a swap of two that stand side by side."""
    at = [place for place, (a, b) in enumerate(zip(one, other, strict=True)) if a != b]
    return len(at) == 1 or (len(at) == 2 and one[at[0] : at[1] + 1] == other[at[1]] + other[at[0]])


def nearest_spellings(vocabulary: Vocabulary, among: Ints, text: str, count: int) -> list[int]:
    """The tags of `among` that look most like `text`."""
    key, keys = fold(text)[:LONGEST], vocabulary.keys.take(among)
    if len(among) > MOST_COMPARED:
        shared = sum(pc.match_substring(keys, key[at : at + 2]).to_numpy(False) for at in range(len(key))) + 0.0
        apart = np.abs(pc.utf8_length(keys).to_numpy() - len(key))
        likely = best(shared - apart / 2, MOST_COMPARED)
        among, keys = among[likely], keys.take(likely)
    numbers = dict(zip(keys.to_pylist(), among.tolist(), strict=True))
    return [numbers[name] for name in get_close_matches(key, numbers, count, 0.65)]
