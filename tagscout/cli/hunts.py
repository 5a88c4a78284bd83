"""Commands that find one thing: find, hunts, questions and answer."""

import shlex
import sys
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tagscout.cli.common import Encoding, Format, FormatOption, Workspace, open_library, say, show
from tagscout.core.errors import UserError

if TYPE_CHECKING:
    from tagscout.library.hunts.hunt import Hunt

commands = typer.Typer()

Name = Annotated[str, typer.Argument(metavar="NAME", help="The hunt's name.", show_default=False)]
Worker = Annotated[str | None, typer.Option(metavar="NAME", help="Who answers, where there are several people.")]
Texts = list[str] | None

COLUMNS = ["name", "status", "budget", "answered", "confirmed", "results", "examples", "note"]
NOTHING_TO_ASK = "Nothing is left to ask: other workers hold the remaining questions, or every candidate is answered."


class Part(StrEnum):
    status = "status"
    results = "results"
    answers = "answers"
    workers = "workers"


@commands.command(epilog="Example: tagscout find rex --example garden/rex.jpg --budget 10 --results 50")
def find(
    name: Name,
    overrides: Annotated[
        Texts, typer.Argument(metavar="OVERRIDE", help="Another selector, probability or aggregator.")
    ] = None,
    example: Annotated[Texts, typer.Option(metavar="PHOTO_OR_FILE", help="A photo of the thing; repeatable.")] = None,
    box: Annotated[Texts, typer.Option(metavar="X,Y,W,H", help="The thing, in pixels; one for each example.")] = None,
    note: Annotated[str | None, typer.Option(metavar="TEXT", help="What counts as the same thing.")] = None,
    budget: Annotated[int | None, typer.Option(metavar="B", help="Answers in all.", show_default="10")] = None,
    results: Annotated[int | None, typer.Option(metavar="K", help="Photos to return.", show_default="50")] = None,
    add_budget: Annotated[int, typer.Option(metavar="N", help="Allow N more answers.", show_default=False)] = 0,
    add_example: Annotated[Texts, typer.Option(metavar="PHOTO_OR_FILE", help="Give a hunt another example.")] = None,
    remove_example: Annotated[Texts, typer.Option(metavar="NAME", help="Drop one, as `hunts` names it.")] = None,
    ask: Annotated[bool, typer.Option(help="Ask the questions here, if this is a terminal.")] = True,
    worker: Worker = None,
    form: FormatOption = Format.table,
    workspace: Workspace = None,
) -> None:
    """Find the photos of one thing with a few yes/no questions. The name of a stored hunt resumes it."""
    library, examples = open_library(workspace), example or []
    boxes = [text.split(",") for text in box or []]
    given = {"budget": budget, "results": results, "note": note, "overrides": overrides or None}
    terms: dict = {term: value for term, value in given.items() if value is not None}
    if name.strip() not in [hunt.name for hunt in library.hunts()]:
        if add_budget or add_example or remove_example or not examples:
            raise UserError(f"Unknown hunt {name!r}. Start it with --example, or list them: tagscout hunts")
        hunt = library.find(examples, name=name, box=boxes, **terms)
    else:
        hunt = library.hunt(name)
        if not hunt.has(examples, boxes[: len(examples)]):
            raise UserError(f"The hunt {name!r} has other examples. Choose another name, or use --add-example.")
        hunt.change(add_example or [], boxes[len(examples) :], add_budget, remove_example or [], **terms)
    exhausted = False
    if ask and _on_terminal():
        from tagscout.cli import asking

        exhausted = asking.ask(library, hunt, worker)
    _show_results(hunt, form)
    quoted = shlex.quote(name)
    if hunt.record.left and exhausted:
        say(NOTHING_TO_ASK)
    elif hunt.record.left:
        say(f"Answer the rest in a terminal (tagscout find {quoted}), or hand them out (tagscout questions {quoted}).")
    else:
        say(f"To go on: tagscout find {quoted} --add-budget 10")


@commands.command(epilog="Example: tagscout hunts rex --tag Rex")
def hunts(
    name: Annotated[str | None, typer.Argument(metavar="NAME", help="One hunt.", show_default=False)] = None,
    part: Annotated[Part, typer.Option("--show", help="What to print of it.")] = Part.status,
    tag: Annotated[str | None, typer.Option(metavar="TEXT", help="Tag its examples and confirmed photos.")] = None,
    top: Annotated[int | None, typer.Option(metavar="N", min=1, help="Tag its first N results too.")] = None,
    photo: Annotated[Texts, typer.Option(metavar="ID", help="Tag these photos instead; repeatable.")] = None,
    graphml: Annotated[Path | None, typer.Option(metavar="FILE", help="Save its neighbourhood as GraphML.")] = None,
    form: FormatOption = Format.table,
    workspace: Workspace = None,
) -> None:
    """List the stored hunts and where each stands; or look into one, tag its photos or save its graph."""
    library = open_library(workspace)
    if (top or photo) and tag is None:
        raise UserError("--top and --photo choose what to tag. Name the tag with --tag.")
    if name is None:
        if tag is not None or graphml or part is not Part.status:
            raise UserError("--show, --tag and --graphml are about one hunt. Name it: tagscout hunts NAME ...")
        show(rows := [hunt.summary() for hunt in library.hunts()], form, COLUMNS)
        if not rows:
            say("There are no hunts yet. Start one: tagscout find NAME --example PHOTO")
        return
    hunt = library.hunt(name)
    if graphml:
        hunt.write_graphml(graphml)
        say(f"Wrote {graphml}.")
    if tag is not None:
        likeliest = [result.photo for result in hunt.results()[:top]] if top else []
        say(f"Tagged {len(hunt.tag(tag, [*(photo or hunt.matches()), *likeliest]))} photos with {tag!r}.")
    if part is Part.results:
        _show_results(hunt, form)
    elif part is Part.answers:
        answers = hunt.record.answers.items()
        show(({"id": p, "worker": who, "answer": said} for (p, who), said in answers), form, ["id", "worker", "answer"])
    else:
        show(hunt.workers() if part is Part.workers else [hunt.summary()], form)


@commands.command(epilog="Example: tagscout questions rex --count 5 --format csv > questions.csv")
def questions(
    name: Name,
    count: Annotated[int | None, typer.Option(metavar="N", help="How many.", show_default="one round")] = None,
    worker: Worker = None,
    hold: Annotated[float, typer.Option(metavar="HOURS", min=0, help="Until others may get them.")] = 24,
    label_studio: Annotated[Path | None, typer.Option(metavar="DIR", help="Write a Label Studio project.")] = None,
    form: FormatOption = Format.table,
    workspace: Workspace = None,
) -> None:
    """Hand out a hunt's next questions. Fill in the answer column, and bring them back with `answer`."""
    library = open_library(workspace)
    hunt, snapshot = library.hunt(name), library.snapshot
    holder = worker or ("Label Studio" if label_studio else None)
    photos = hunt.questions(holder, count, hold * 3600, anew=worker is None)
    if label_studio and photos:
        from tagscout.library.hunts.labelstudio import write_project

        write_project(label_studio, snapshot, hunt, photos)
        say(f"In Label Studio, make a project with {label_studio / 'config.xml'} and import tasks.json from beside it.")
    examples = [example.name for example in hunt.examples]
    shared = {"worker": worker, "hunt": hunt.name, "example": examples, "note": hunt.note}
    rows = ({"id": photo, "file": snapshot.path(snapshot.row(photo))} | shared for photo in photos)
    show(rows, form, ["id", "answer", "worker", "file", "hunt", "example", "note"])
    if not (left := hunt.record.left):
        say(f"The budget is spent. To go on: tagscout find {shlex.quote(name)} --add-budget 10")
    elif not photos:
        say(NOTHING_TO_ASK)
    elif count is None and len(photos) < left:
        say(f"{left} answers are left. --count N hands out more at once; small rounds find more.")


@commands.command(epilog="Example: tagscout answer rex questions.csv")
def answer(
    name: Name,
    file: Annotated[
        Path | None, typer.Argument(metavar="FILE", help="A table of id,answer[,worker], or a Label Studio export.")
    ] = None,
    yes: Annotated[Texts, typer.Option(metavar="PHOTO", help="This photo shows the thing.")] = None,
    no: Annotated[Texts, typer.Option(metavar="PHOTO", help="It does not.")] = None,
    unsure: Annotated[Texts, typer.Option(metavar="PHOTO", help="Can't tell.")] = None,
    undo: Annotated[Texts, typer.Option(metavar="PHOTO", help="Withdraw the answer on this photo.")] = None,
    worker: Worker = None,
    encoding: Encoding = None,
    workspace: Workspace = None,
) -> None:
    """Take answers in, all or none. A worker's later answer on a photo replaces their earlier one at no cost."""
    from tagscout.core.answers import LONE_WORKER, Answer, Said
    from tagscout.library.hunts.answers import read_answers

    library = open_library(workspace)
    hunt = library.hunt(name)
    if not (file or yes or no or unsure or undo):
        raise UserError("There are no answers. Give a FILE, or --yes, --no, --unsure or --undo with a photo.")
    answers = read_answers(file, library.snapshot, name.strip(), worker, encoding) if file else []
    given: dict[Said, Texts] = {"yes": yes, "no": no, "unsure": unsure, "withdrawn": undo}
    answers += [Answer(photo, worker or LONE_WORKER, said) for said, photos in given.items() for photo in photos or []]
    changed = hunt.take(answers)
    say(f"Answers read: {len(answers)}, new or changed: {changed}. {hunt.spent} of {hunt.budget} answers are in.")


def _on_terminal() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def _show_results(hunt: "Hunt", form: Format) -> None:
    results = hunt.results()
    rows = ({"rank": rank, "id": result.photo} | asdict(result) for rank, result in enumerate(results, 1))
    show(rows, form, ["rank", "id", "probability", "confirmed", "reason"])
    say(
        f"Matches to expect among these {len(results)}: {hunt.expected():.1f}, "
        f"with {sum(result.confirmed for result in results)} confirmed. {hunt.spent} of {hunt.budget} answers are in."
    )
