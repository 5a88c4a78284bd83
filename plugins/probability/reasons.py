"""Why a photo may be a match, in words."""

import numpy as np

from tagscout.core.text import counted
from tagscout.plugins.probability.catalogue import KINDS, Catalogue, Profiles
from tagscout.plugins.probability.overlaps import DAY, HOUR, MINUTE, km_apart

NEAR_KM = 5  # farther apart, place is no reason
LABELS = {"albums": "album", "people": "with", "groups": "group", "tags": "tagged", "words": "titled", "place": "in"}


def in_words(catalogue: Catalogue, profiles: Profiles, row: int, match: int, example: bool, alike: bool) -> str:
    """What `row` has in common with `match`, as in "same owner, 4 minutes after a confirmed photo"."""
    other = "the example" if example else "a confirmed photo"
    shared = np.intersect1d(*(profiles.names[[at]].indices for at in (row, match)))
    shared = shared[np.argsort(catalogue.uses(shared), kind="stable")]
    named = {kind: shared[catalogue.kind(shared) == number][:2] for number, kind in enumerate(KINDS)}
    parts = ["same owner"] if len(named["owner"]) else []
    told = [kind for kind in LABELS if len(named[kind])][:2]
    parts += [f"{LABELS[kind]} {' and '.join(map(catalogue.spelling, named[kind]))}" for kind in told]

    links, later = [], profiles.taken_at[row] - profiles.taken_at[match]
    if (km := km_apart(profiles, np.array([row]))[0, match]) < NEAR_KM:
        links.append(f"{km:.1f} km from" if km >= 1 else f"{1000 * km:.0f} m from")
    if abs(later) < DAY:
        links.append(f"{_duration(abs(later))} {'after' if later > 0 else 'before'}" if later else "at the time of")
    if links:
        return ", ".join([*parts, *(["similar looks"] if alike else []), f"{' and '.join(links)} {other}"])
    if alike:
        return ", ".join([*parts, f"looks like {other}"])
    return f"{', '.join(parts)}, like {other}" if parts else f"close to photos that resemble {other}"


def _duration(seconds: float) -> str:
    length, unit = next(step for step in ((HOUR, "hour"), (MINUTE, "minute"), (1, "second")) if seconds >= step[0])
    return counted(round(seconds / length), unit)
