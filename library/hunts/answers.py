"""Answers that come in a file."""

from pathlib import Path

from tagscout.core.answers import LONE_WORKER, Answer, Said, check_name
from tagscout.core.errors import UserError
from tagscout.core.text import fold
from tagscout.library.hunts.labelstudio import read_export
from tagscout.library.snapshot import Snapshot
from tagscout.plugins.reader.tables import read_table

COLUMNS = {
    "photo": ("id", "task", "file"),  # in this order, since Label Studio's `id` is its own
    "answer": ("label", "match", "choice", "response", "verdict"),
    "worker": ("annotator", "user", "rater"),
    "hunt": (),
}
WORDS: dict[Said, tuple[str, ...]] = {
    "yes": ("yes", "y", "true", "1", "1.0"),
    "no": ("no", "n", "false", "0", "0.0"),
    "unsure": ("can't tell", "can’t tell", "cant tell", "cannot tell", "unsure", "not sure", "unknown", "?"),
    "withdrawn": ("undo", "withdrawn"),
}
_MEANINGS = {word: said for said, words in WORDS.items() for word in words}


def read_answers(
    path: Path, snapshot: Snapshot, hunt: str, worker: str | None = None, encoding: str | None = None
) -> list[Answer]:
    """The answers in a table or a Label Studio export. Rows without an answer are passed over; a bad row refuses all.

    `worker` gave those that name no worker.
    """
    rows = read_export(path) if path.suffix.lower() == ".json" else None
    answers = []
    for row in read_table(path, COLUMNS, ("photo", "answer"), encoding).to_pylist() if rows is None else rows:
        try:
            if row["hunt"] not in (None, hunt):
                raise UserError(f"This answer is for the hunt {row['hunt']!r}, not {hunt!r}. Name that hunt.")
            snapshot.row(row["photo"] or "")
            if not row["answer"]:
                continue
            if (said := _MEANINGS.get(fold(row["answer"]))) is None:
                raise UserError(f"Cannot read the answer {row['answer']!r}. Write yes, no, can't tell or undo.")
            answers.append(Answer(row["photo"], check_name("worker", row["worker"] or worker or LONE_WORKER), said))
        except UserError as error:
            raise UserError(f"{path}, row {row['row']}: {error}") from None
    return answers
