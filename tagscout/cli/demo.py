"""The `demo` command."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tagscout.cli.common import Format, say, show

if TYPE_CHECKING:
    from tagscout.library.library import Library

commands = typer.Typer()


@commands.command(epilog="Example: tagscout demo")
def demo(
    workspace: Annotated[
        Path,
        typer.Option(
            metavar="DIR", envvar="TAGSCOUT_WORKSPACE", help="A workspace for the demo alone. Its pictures go inside."
        ),
    ] = Path("tagscout-demo"),
) -> None:
    """Take a small drawn collection through every stage. Nothing is downloaded."""
    from tagscout import api
    from tagscout.core.errors import UserError
    from tagscout.demo.collection import write_collection
    from tagscout.library.summary import summary
    from tagscout.store import runs
    from tagscout.store.store import Store

    store = Store(workspace)
    source = store.root / "demo" / "photos.csv"
    if (last := runs.last(store)) and last.source != str(source):
        raise UserError(f"{workspace} is the workspace of {last.source}. Give the demo another --workspace.")
    store.make_folder()
    say("Drawing a collection with careless tags, and running every stage on it...")
    truth = write_collection(source.parent)
    library = api.run(source, store.root, overrides=["features=classic"])
    say("\n".join(summary(library.last_run.report)))
    _show_ranking(library, truth)
    example = _show_hunt(library, truth["red balloon"])
    print("\nTo explore it:")
    for command in ("serve", "search balloon", "audit", f"find red --example {example} --budget 10 --results 20"):
        print(f"  tagscout {command} --workspace {shlex.quote(str(workspace))}")


def _show_ranking(library: "Library", truth: dict[str, set[str]]) -> None:
    def false(photo: str, tag: str) -> bool:
        return tag in truth and photo not in truth[tag]

    def listed(photo: str, tags: list[str]) -> str:
        return ", ".join(tag + "*" * false(photo, tag) for tag in tags)

    typed = {row["id"]: row["tags"] for row in library.photos() if len(row["tags"]) > 2}
    misled = [photo for photo, tags in typed.items() if false(photo, tags[0])]
    ranked = {photo: [entry.tag for entry in library.tags(photo)] for photo in misled[:5]}
    print("\nPhotos whose first tag is wrong (*), before and after:")
    show(({"photo": p, "typed": listed(p, typed[p]), "ranked": listed(p, ranked[p])} for p in ranked), Format.table)


def _show_hunt(library: "Library", matches: set[str]) -> str:
    example = min(matches)
    hunt = library.find([example], budget=10, results=20)
    before = sum(result.photo in matches for result in hunt.results())
    print(f"\nA hunt for the red balloon in {example}. No tag tells it from the other balloons.")
    while questions := hunt.questions():
        for photo in questions:
            print(f"  Is it in {photo}? {'yes' if photo in matches else 'no'}")
            hunt.answer(photo, photo in matches)
    after = sum(result.photo in matches for result in hunt.results())
    print(f"Of the 20 results, {before} showed it before these answers, and {after} after.")
    return example
