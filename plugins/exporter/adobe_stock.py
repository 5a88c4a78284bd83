"""The CSV that Adobe Stock's contributor portal takes, where the first keywords count most."""

from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from tagscout.core.errors import UserError
from tagscout.core.lists import regroup
from tagscout.core.photos import Skipped
from tagscout.plugins.exporter.tables import write_csv

MOST_KEYWORDS, MOST_ROWS, MOST_BYTES = 49, 5_000, 1_000_000


@dataclass(frozen=True)
class AdobeStock:
    suffix = ".csv"

    def write(self, photos: pa.Table, target: Path) -> list[Skipped]:
        tags, ids = photos["tags"].combine_chunks(), photos["id"]
        if len(crowded := ids.filter(pc.greater(pc.list_value_length(tags), MOST_KEYWORDS))):
            raise UserError(
                f"Adobe Stock takes {MOST_KEYWORDS} keywords, and {len(crowded):,} of the photos have more, such as "
                f"{crowded[0].as_py()!r}. To keep the best of each, add --top {MOST_KEYWORDS}."
            )
        names = pc.replace_substring_regex(photos["name"], "(?s)^.*/", "")
        counts = names.value_counts()
        if len(shared := counts.field("values").filter(pc.greater(counts.field("counts"), 1))):
            first, second = ids.filter(pc.equal(names, shared[0]))[:2].to_pylist()
            raise UserError(
                f"Adobe Stock knows a photo by its file's name alone, which {first!r} and {second!r} share. "
                "Rename one, or name the photos to export."
            )

        typed = tags.flatten()
        keywords = pc.utf8_trim_whitespace(pc.replace_substring_regex(typed, r"\s*[,;]\s*", " "))
        lists = regroup(keywords, pc.list_parent_indices(tags).to_numpy(), len(tags))
        blank = pa.nulls(len(photos), pa.string())
        columns = {"Filename": names, "Title": photos["title"], "Keywords": pc.binary_join(lists, ", ")}
        write_csv(pa.table(columns | {"Category": blank, "Releases": blank}), target, mark=False)

        changed = typed.filter(pc.not_equal(typed, keywords)).unique().to_pylist()
        notes = [Skipped(item=tag, reason="a keyword cannot hold , or ; so a space stands there") for tag in changed]
        if len(photos) > MOST_ROWS or target.stat().st_size > MOST_BYTES:
            notes.append(Skipped(item=target.name, reason=f"one upload takes {MOST_ROWS:,} rows and 1 MB; split it"))
        return notes
