"""Commands that show, search and mend tags."""

from collections import Counter
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from tagscout.cli.common import Encoding, Format, FormatOption, Workspace, open_library, say, show
from tagscout.core.errors import UserError

commands = typer.Typer()

Two = tuple[str, str] | None
HEADINGS = {
    "wrong": "Likely wrong: the picture does not look like the tag.",
    "missing": "Likely missing.",
    "variant": "Spellings to merge.",
    "unjudged": "Not judged, and never called wrong. The score is how well pictures predict the tag; 0.5 is chance.",
}
Kind = StrEnum("Kind", list(HEADINGS))  # type: ignore[misc]


@commands.command(epilog="Example: tagscout tags 2019/beach.jpg")
def tags(
    ids: Annotated[list[str] | None, typer.Argument(metavar="PHOTO", help="Ids; all photos if none.")] = None,
    form: FormatOption = Format.table,
    workspace: Workspace = None,
) -> None:
    """List each photo's tags, best first."""
    show(open_library(workspace).tag_table(ids or ()), form, ["id", "tag", "rank", "score"])


@commands.command(epilog="Example: tagscout search red car --top 50")
def search(
    words: Annotated[list[str], typer.Argument(metavar="TEXT", help="A tag, several, or any words.")],
    top: Annotated[int, typer.Option(metavar="N", min=0, help="How many photos.")] = 20,
    tagged_only: Annotated[bool, typer.Option("--tagged-only", help="Only photos that carry the tags.")] = False,
    form: FormatOption = Format.table,
    workspace: Workspace = None,
) -> None:
    """Find photos, best first: those that carry the tag, and those that look as if they should."""
    library, text = open_library(workspace), " ".join(words)
    hits = library.search(text, top, tagged_only)
    rows = ({"id": hit.photo, "score": hit.score, "source": "typed" if hit.typed else "found"} for hit in hits)
    show(rows, form, ["id", "score", "source"])
    misses = library.misses(text)
    for word, near in misses.items():
        say(f"No photo has the tag {word!r}." + (f" Did you mean: {', '.join(near)}?" if near else ""))
    if not hits and not misses:
        say("No photo matches.")


@commands.command(epilog="Example: tagscout suggest ~/Downloads/new.jpg")
def suggest(
    photos: Annotated[list[str], typer.Argument(metavar="PHOTO_OR_FILE", help="Ids, or any picture files.")],
    top: Annotated[int, typer.Option(metavar="N", min=0, help="How many tags for each.")] = 10,
    form: FormatOption = Format.table,
    workspace: Workspace = None,
) -> None:
    """Suggest tags that a photo lacks, from those that the collection uses."""
    library = open_library(workspace)
    rows = [
        {"id": photo, "rank": rank, **suggestion._asdict()}
        for photo in photos
        for rank, suggestion in enumerate(library.suggest(photo, top), 1)
    ]
    show(rows, form, ["id", "tag", "rank", "score"])
    if not rows:
        say("Nothing to suggest: no tag of this collection fits.")


@commands.command(epilog="Example: tagscout audit --format csv > audit.csv")
def audit(
    top: Annotated[int | None, typer.Option(metavar="N", min=0, help="Of each kind: 100, or 20 in a table.")] = None,
    tag: Annotated[str | None, typer.Option(metavar="TAG", help="Only findings about this tag.")] = None,
    kind: Annotated[Kind | None, typer.Option(help="Only findings of this kind.")] = None,
    form: FormatOption = Format.table,
    workspace: Workspace = None,
) -> None:
    """List likely wrong and likely missing tags, surest first, and spellings to merge.

    Tags that pictures do not predict, such as a year or a camera, are listed apart as unjudged.
    """
    top = top if top is not None else 20 if form is Format.table else 100
    rows = [found._asdict() | {"id": found.photo} for found in open_library(workspace).audit(top, tag, kind)]
    columns = ["id", "tag", "into", "score", "reason"]
    if form is not Format.table:
        show(rows, form, ["kind", *columns, *["verdict"] * (form is Format.csv)])
        return
    for name, heading in HEADINGS.items():
        if part := [row for row in rows if row["kind"] == name]:
            print(heading if part[0] is rows[0] else f"\n{heading}")
            show(part, form, columns)
    if not rows:
        say("Nothing to report.")


@commands.command(epilog="Example: tagscout verdict audit.csv, once its verdict column is filled in")
def verdict(
    file: Annotated[
        Path | None, typer.Argument(metavar="FILE", help="A table: id, tag, verdict (accept, reject, merge), into.")
    ] = None,
    accept: Annotated[Two, typer.Option(metavar="PHOTO TAG", help="The tag belongs there; it may be new.")] = None,
    reject: Annotated[Two, typer.Option(metavar="PHOTO TAG", help="The tag does not belong there.")] = None,
    merge: Annotated[Two, typer.Option(metavar="TAG INTO", help="Treat the first tag as the second.")] = None,
    keep_apart: Annotated[Two, typer.Option(metavar="TAG OTHER", help="They are not spellings of one tag.")] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Take these verdicts back; alone, the last ones given.")] = False,
    encoding: Encoding = None,
    form: FormatOption = Format.table,
    workspace: Workspace = None,
) -> None:
    """Accept or reject tags on photos, or merge tags. With no arguments, list the verdicts that stand.

    A verdict shows at once, survives later runs, and teaches the next one. The source is never changed.
    """
    from tagscout.core.verdicts import Verdict
    from tagscout.library.verdicts import Verdicts, read_verdicts

    given = [Verdict("accept", accept[1], accept[0])] if accept else []
    given += [Verdict("reject", reject[1], reject[0])] if reject else []
    given += [Verdict("merge", merge[0], into=merge[1])] if merge else []
    given += [Verdict("reject", keep_apart[0], into=keep_apart[1])] if keep_apart else []
    if file and given:
        raise UserError("Give a FILE or options such as --accept, not both.")
    library = open_library(workspace)
    verdicts: Verdicts = read_verdicts(file, encoding) if file else given
    if undo:
        say(f"Undid: {_tally(library.undo(verdicts or None))}.")
    elif verdicts:
        done = library.decide(verdicts)
        say(f"Recorded: {_tally(done)}. To take it back: tagscout verdict --undo" if done else "That is so already.")
    else:
        rows = (
            {"id": v.photo, "tag": v.tag, "verdict": v.action, "into": v.into, "made_at": at.replace(microsecond=0)}
            for _, _, at, v, _ in library.verdicts()
        )
        show(rows, form, ["id", "tag", "verdict", "into", "made_at"])


def _tally(verdicts: list) -> str:
    past = {"accept": "accepted", "reject": "rejected", "merge": "merged"}
    done = ("kept apart" if verdict.keeps_apart else past[verdict.action] for verdict in verdicts)
    return ", ".join(f"{count:,} {word}" for word, count in Counter(done).items())
