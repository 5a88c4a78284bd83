"""What somebody searches for: which of the words are tags, and which may be misspelt."""

import re
from typing import NamedTuple

from tagscout.core.errors import UserError
from tagscout.core.text import fold
from tagscout.library.tags import Tagging

MOST_CHARACTERS, MOST_TAGS = 1000, 12  # in a query
LONGEST_TAG = 6  # words, within a longer query


class Query(NamedTuple):
    text: str
    tags: list[int]
    unknown: list[str]  # words that are no tag


def parse(tagging: Tagging, text: str) -> Query:
    """The whole text if that is a tag; else the longest runs of words that are. Commas and semicolons end a run."""
    if len(text) > MOST_CHARACTERS or not fold(text):
        raise UserError(f"Give a tag or some words to search for, in at most {MOST_CHARACTERS:,} characters.")
    text = fold(text.encode(errors="replace").decode())
    if (whole := tagging.find(text)) is not None:
        return Query(text, [whole], [])
    tags, unknown = [], []
    for words in map(str.split, re.split("[,;]", text)):
        while words:
            runs = ((count, tagging.find(" ".join(words[:count]))) for count in range(LONGEST_TAG, 0, -1))
            count, tag = next(((count, tag) for count, tag in runs if tag is not None), (1, None))
            if tag is None:
                unknown.append(words[0])
            elif tag not in tags:
                tags.append(tag)
            words = words[count:]
    if len(tags) > MOST_TAGS:
        raise UserError(f"That query has {len(tags)} tags. Search for at most {MOST_TAGS} at once.")
    return Query(text, tags, unknown)


def misses(tagging: Tagging, text: str) -> dict[str, list[str]]:
    """The words that are no tag, each with its near spellings. The whole text stands for them if it has some."""
    query = parse(tagging, text)
    if len(query.unknown) > 1 and (near := tagging.near_spellings(query.text)):
        return {query.text: near}
    words = [word for word in query.unknown if len(word) > 3 or word == query.text]  # not "a", "on" or "the"
    return {word: tagging.near_spellings(word) for word in words[:MOST_TAGS]}
