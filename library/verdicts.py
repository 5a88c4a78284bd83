"""Taking verdicts in, from a caller or a file, and undoing them."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

from tagscout.core.errors import UserError
from tagscout.core.text import fold
from tagscout.core.verdicts import Action, Decisions, Verdict
from tagscout.library.tags import Tagging
from tagscout.store.verdicts import Entry

Verdicts: TypeAlias = Iterable[Verdict] | Path | str | dict[str, Verdict]  # or a file of them, perhaps read already

MOST_ROWS, LONGEST_TAG = 1_000_000, 1000
COLUMNS = {
    "id": ("photo", "photo_id", "file"),
    "tag": ("keyword",),
    "verdict": ("action", "decision"),
    "into": ("merge_into",),
}
WORDS: dict[str, Action] = {"accept": "accept", "reject": "reject", "merge": "merge"}
WORDS |= {"accepted": "accept", "keep": "accept", "add": "accept", "rejected": "reject", "remove": "reject"}
YES, NO = ("yes", "y", "true", "1"), ("no", "n", "false", "0")


def read_verdicts(path: Path | str, encoding: str | None = None) -> dict[str, Verdict]:
    """A file's verdicts, by where each stands. A row without one is undecided, as most rows of an audit are."""
    from tagscout.plugins.reader.tables import read_table

    table, verdicts = read_table(path, COLUMNS | {"kind": ()}, ["tag", "verdict"], encoding), {}
    if len(table) > MOST_ROWS:
        raise UserError(f"{path} has more than {MOST_ROWS:,} rows. Split it.")
    for row in table.to_pylist():
        if word := fold(row["verdict"] or ""):
            with _at(place := f"{path}, row {row['row']}"):
                verdicts[place] = Verdict(_action(word, row), row["tag"] or "", row["id"], row["into"])
    if not verdicts:
        raise UserError(f"{path} holds no verdict. Write accept, reject or merge in its verdict column.")
    return verdicts


def _action(word: str, row: dict) -> Action:
    if word in YES + NO and not row["kind"]:  # in an audit's sheet, "yes" beside "wrong" could mean either
        word = "accept" if word in YES else "reject"
    if word not in WORDS:
        raise UserError(f"{word!r} is not a verdict. Write accept (the tag belongs there), reject or merge.")
    return WORDS[word]


def checked(tagging: Tagging, verdicts: dict[str, Verdict]) -> list[Verdict]:
    """Those that change something, if all make sense. Each is keyed by where it came from, for the message."""
    now, fresh = tagging.decisions, []
    merges, pairs, coined = Decisions(merged=dict(now.merged)), dict[tuple[str, str], bool](), set[str]()
    apart = set(map(frozenset, now.apart))
    for place, verdict in verdicts.items():
        with _at(place):
            verdict = _well_formed(verdict)
            if verdict.action != "accept" and fold(verdict.tag) not in coined:
                tagging.number(verdict.tag)
            if verdict.keeps_apart and fold(verdict.into or "") not in coined:
                tagging.number(verdict.into or "")
            coined.add(fold(verdict.into or verdict.tag))
            if verdict.photo is not None:
                tagging.snapshot.row(verdict.photo)
                pair, accepted = (verdict.photo, merges.key(verdict.tag)), verdict.action == "accept"
                changes = pairs.get(pair, now.pairs.get(pair[0], {}).get(pair[1])) != accepted
                pairs[pair] = accepted
            elif verdict.keeps_apart:
                if len(two := frozenset(map(merges.key, (verdict.tag, verdict.into or "")))) == 1:
                    raise UserError(f"{verdict.tag!r} and {verdict.into!r} were merged. To part them, undo that.")
                changes = two not in apart
                apart.add(two)
            else:
                before = merges.key(verdict.tag)
                merges.merge(fold(verdict.tag), fold(verdict.into or ""))
                changes = merges.key(verdict.tag) != before
        if changes:
            fresh.append(verdict)
    return fresh


def _well_formed(verdict: Verdict) -> Verdict:
    if verdict.action not in WORDS.values():
        raise UserError(f"{verdict.action!r} is not a verdict. Choose from: accept, reject, merge.")
    on_tags = verdict.action == "merge" or verdict.keeps_apart
    if verdict.action == "accept" and verdict.into is not None and verdict.photo is None:
        raise UserError("Two spellings take the verdict merge, or reject to keep them apart.")
    if (verdict.photo is None) != on_tags or (verdict.into is None) == on_tags:
        wanted = "a tag and the tag to merge it into, and no photo" if on_tags else "a photo's id and one tag"
        raise UserError(f"To {verdict.action}{' a merge' * verdict.keeps_apart}, give {wanted}.")
    for tag in [verdict.tag] if verdict.into is None else [verdict.tag, verdict.into]:
        if not fold(tag) or len(tag) > LONGEST_TAG or any(c < " " or "\ud800" <= c <= "\udfff" for c in tag.strip()):
            raise UserError(f"{tag[:40]!r} is not a tag. Give 1 to {LONGEST_TAG:,} characters of text on one line.")
    if on_tags and fold(verdict.tag) == fold(verdict.into or ""):
        raise UserError(f"{verdict.tag!r} and {verdict.into!r} are one tag already. Name two different ones.")
    return replace(verdict, tag=verdict.tag.strip(), into=verdict.into and verdict.into.strip())


def to_undo(tagging: Tagging, entries: Sequence[Entry], verdicts: dict[str, Verdict] | None) -> list[Entry]:
    """The latest entry that says what each verdict says; without verdicts, the last batch."""
    if verdicts is None:
        if not entries:
            raise UserError("There is no verdict to undo.")
        return [entry for entry in entries if entry.batch == entries[-1].batch]

    def gist(verdict: Verdict) -> tuple:
        tag = fold(verdict.tag) if verdict.into else tagging.decisions.key(verdict.tag)
        return verdict.action, verdict.photo, tag, fold(verdict.into or "")

    latest = {gist(entry.verdict): entry for entry in entries}
    for place, verdict in verdicts.items():
        with _at(place):
            if gist(verdict) not in latest:
                raise UserError(f"No such verdict on {verdict.tag!r} stands. To list those that do: tagscout verdict")
    return sorted({latest[gist(verdict)] for verdict in verdicts.values()})


def placed(verdicts: Verdicts) -> dict[str, Verdict]:
    """A file's verdicts or a caller's, by where each stands."""
    if isinstance(verdicts, Path | str):
        return read_verdicts(verdicts)
    if isinstance(verdicts, dict):
        return verdicts
    verdicts = list(verdicts)
    return {f"Verdict {at}" if len(verdicts) > 1 else "": verdict for at, verdict in enumerate(verdicts, 1)}


@contextmanager
def _at(place: str) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise UserError(f"{place}: {error} Nothing was changed." if place else str(error)) from None
