"""Reading folders and tables, beside ExifTool, a bare walk and DuckDB.

    python benchmarks/files.py DATA/files/photos --files 20000 --walk 100000 --rows 1000000

The folder is made of hard links to copies of the sample pictures and sidecars, so both sides read from the page
cache. Each table is read in a process of its own, whose peak memory is shown; a time is the best of three.
"""

import argparse
import resource
import shutil
import subprocess
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from subprocess import DEVNULL

import duckdb
from measure import bare_walk, header, seconds, timed

from tagscout.plugins.pictures import SUFFIXES
from tagscout.plugins.reader.folder import FolderReader
from tagscout.plugins.reader.table import TableReader
from tagscout.plugins.runner.threads import Threads

NO_WORKSPACE = Path("no-workspace")
ROWS = """
    SELECT printf('%08d', i) AS id,
        list_transform(range(3 + i % 9), lambda k: 'tág' || hash(i, k) % 100000) AS tags,
        'owner' || hash(i) % 20000 AS owner,
        timestamp '2005-01-01' + to_seconds(hash(i, 1) % 600000000) AS taken_at,
        round(hash(i, 2) % 16000000 / 1e5 - 80, 5) AS lat, round(hash(i, 3) % 34000000 / 1e5 - 170, 5) AS lon,
        'A view, number ' || i AS title
    FROM range({rows}) AS numbers(i)
"""
JOINED = "array_to_string(tags, ';') AS tags"
GERMAN = """strftime(taken_at, '%d.%m.%Y %H:%M') AS taken_at,
    replace(lat::text, '.', ',') AS lat, replace(lon::text, '.', ',') AS lon"""
# For each form: what changes in the rows, how DuckDB writes it, and what DuckDB needs to read the same values.
TABLES = {
    "plain.csv": (JOINED, "FORMAT csv", "read_csv(?)"),
    "german.csv": (
        f"{JOINED}, {GERMAN}",
        "FORMAT csv, DELIMITER ';'",
        "read_csv(?, decimal_separator = ',', timestampformat = '%d.%m.%Y %H:%M')",
    ),
    "lists.parquet": ("id AS id", "FORMAT parquet", "read_parquet(?)"),
    "lists.jsonl": ("id AS id", "FORMAT json", "read_json(?)"),
}


def report(job: str, ours: float, peer: str, theirs: float, peak: str = "") -> None:
    print(f"| {job} | {ours:.2f} | {peer} | {theirs:.2f} | {ours / theirs:.2f} | {peak} |", flush=True)


def grow_folder(samples: Path, folder: Path, count: int) -> Path:
    kept = [file for file in sorted(samples.rglob("*")) if file.suffix.lower() in SUFFIXES | {".xmp"}]
    (folder / "0").mkdir(parents=True)
    originals = [Path(shutil.copyfile(file, folder / "0" / file.name)) for file in kept]
    for number in range(len(originals), count):
        turn, original = number // len(originals), originals[number % len(originals)]
        (folder / str(turn // 10)).mkdir(exist_ok=True)
        (folder / str(turn // 10) / f"{turn}-{original.name}").hardlink_to(original)
    return folder


def compare_metadata(folder: Path, count: int) -> None:
    with Threads().start() as spread:
        ours = seconds(lambda: FolderReader().read(folder, NO_WORKSPACE, None, spread))
    for options in ["-r", "-json"], ["-r", "-json", "-fast2", "-n"]:
        theirs, _ = timed(subprocess.run, ["exiftool", *options, folder], stdout=DEVNULL, stderr=DEVNULL)
        report(f"metadata and hashes of {count:,} files", ours, f"exiftool {' '.join(options)}", theirs)


def read_ours(path: Path) -> tuple[float, float]:
    took = seconds(lambda: TableReader().read(path, NO_WORKSPACE, None, map), 3)
    return took, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def compare_table(path: Path, rows: int) -> None:
    changes, options, reading = TABLES[path.name]
    duckdb.execute(f"COPY (SELECT * REPLACE ({changes}) FROM ({ROWS.format(rows=rows)})) TO ? ({options})", [str(path)])
    theirs = seconds(lambda: duckdb.execute(f"CREATE OR REPLACE TABLE photos AS FROM {reading}", [str(path)]), 3)
    with ProcessPoolExecutor(1, get_context("forkserver")) as process:
        ours, peak = process.submit(read_ours, path).result()
    report(f"{rows:,} rows of {path.name}", ours, "DuckDB", theirs, f"{peak:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("samples", type=Path, help="a folder of real pictures and sidecars")
    parser.add_argument("--files", type=int, default=20_000, help="0 leaves a part out")
    parser.add_argument("--walk", type=int, default=100_000)
    parser.add_argument("--rows", type=int, default=1_000_000)
    arguments = parser.parse_args()
    header("Job", "tagscout, s", "Peer", "Peer, s", "Ratio", "Peak, GB")
    with tempfile.TemporaryDirectory() as scratch:
        for name in TABLES if arguments.rows else ():
            compare_table(Path(scratch, name), arguments.rows)
        if arguments.walk:
            folder = grow_folder(arguments.samples, Path(scratch, "walk"), arguments.walk)
            ours = seconds(lambda: FolderReader().fingerprint(folder, NO_WORKSPACE), 3)
            report(
                f"fingerprint of {arguments.walk:,} files",
                ours,
                "scandir and stat",
                seconds(lambda: bare_walk(folder), 3),
            )
        if arguments.files:
            compare_metadata(grow_folder(arguments.samples, Path(scratch, "read"), arguments.files), arguments.files)


if __name__ == "__main__":
    main()
