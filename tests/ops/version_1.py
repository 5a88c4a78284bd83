"""Made version_1.zip, a workspace as format 1 stored it. The archive is kept for good: do not make it again."""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_LZMA, ZipFile

import duckdb

import tagscout
from tagscout.core.verdicts import Verdict

sys.path.append(str(Path(__file__).parents[2] / "benchmarks"))
from drawn import draw, draw_one, name

with TemporaryDirectory() as scratch:
    folder = Path(scratch).resolve()
    library = tagscout.run(draw(folder / "photos", range(18)), folder / "workspace", overrides=["features=classic"])
    library.decide([Verdict("accept", "rex", name(6)), Verdict("reject", "kind1", name(1))])
    library.decide([Verdict("merge", "kind5", into="kind4")])
    draw_one(folder / "outside.jpg", 600)
    hunt = library.find([name(0), folder / "outside.jpg"], budget=5, results=4, name="rex", note="The one with spots")
    hunt.answer(name(6), True, "ann")
    hunt.answer(name(1), False, "bo")

    # A copy of the database holds no trace of the rows before this change of path.
    database = library.store.database
    with duckdb.connect() as db:
        db.execute(f"ATTACH '{database.rename(folder / 'old')}' AS old; ATTACH '{database}' AS new")
        db.execute("UPDATE old.runs SET source = '/photos'; COPY FROM DATABASE old TO new")
    shutil.rmtree(library.store.root / "prefect")
    with ZipFile(Path(__file__).with_name("version_1.zip"), "w", ZIP_LZMA) as archive:
        for path in sorted([*folder.glob("photos/**/*"), *folder.glob("workspace/**/*")]):
            if path.is_file() and path.suffix != ".lock":
                assert folder.name.encode() not in path.read_bytes(), path
                archive.write(path, path.relative_to(folder))
