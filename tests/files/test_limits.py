"""Small files that would unpack to gigabytes are refused by a process that has little memory to spare."""

import json
import struct
import subprocess
import sys
import zipfile
import zlib

import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pytest

from tagscout.core.errors import UserError
from tagscout.plugins.reader.tables import read_table

CAPPED = """
import json, resource, sys
from pathlib import Path
import pyarrow.parquet, python_calamine
from tagscout.core.errors import UserError
from tagscout.library.hunts.labelstudio import read_export
from tagscout.plugins.pictures import open_picture
from tagscout.plugins.reader.folder import FolderReader
from tagscout.plugins.reader.tables import read_table

in_use = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_DATA, (in_use + (512 << 20),) * 2)
top = Path(sys.argv[1])
said = {entry["item"]: entry["reason"] for entry in FolderReader().read(top, top / "workspace", None, map).skipped}
for path in [top / "pixels.png", *top.glob("table-*")]:
    try:
        open_picture(path) if path.suffix == ".png" else read_table(path, {"id": []})
    except UserError as error:
        said[path.name] = str(error)
assert read_export(top / "table-row.json") is None  # which leaves it to the table reader
print(json.dumps(said))
"""


def png(side, *chunks):
    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0)
    chunks = header, *chunks, b"IDAT" + zlib.compress(bytes(4)), b"IEND"
    framed = (struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def gigabyte_of_spaces():
    packer = zlib.compressobj()
    first, again = (packer.compress(b" " * (1 << 20)) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    return first + again * 1023


@pytest.fixture(scope="module")
def refusals(tmp_path_factory, make):
    if sys.platform != "linux":
        pytest.skip("the cap is set the Linux way")
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    sidecars = {
        "entities.xmp": f'<!DOCTYPE x [<!ENTITY e0 "ha">{entities}]><x>&e10;</x>'.encode(),
        "elements.xmp": b"<x>" + b"<y/>" * 4_000_000 + b"</x>",
        "values.json": b"[" + b"{}," * 5_000_000 + b"{}]",
        "large.xmp": b"",
    }
    files = {f"{name.partition('.')[0]}.jpg": make.picture() for name in sidecars} | sidecars
    files |= {"pixels.png": png(50_000), "text.png": png(1, b"zTXtXML:com.adobe.xmp\0\0" + gigabyte_of_spaces())}
    top = make.tree(tmp_path_factory.mktemp("limits"), files)
    for name in ("large.xmp", "huge.jpg", "table-huge.csv"):
        with (top / name).open("wb") as file:
            file.truncate(3 << 30)  # a hole, which takes no room

    book = openpyxl.Workbook()
    book.active["A1"], book.active["CL1000000"] = "id", "far"
    book.save(top / "table-far.xlsx")
    with zipfile.ZipFile(top / "table-packed.xlsx", "w") as archive:
        archive.writestr("xl/sharedStrings.xml", b"")
        archive.filelist[0].file_size = 1 << 30  # as its directory tells; no more is ever unpacked
    with zipfile.ZipFile(top / "table-repeats.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", f"<sst><si><t>id</t></si><si><t>{'x' * 32_000}</t></si></sst>")
        archive.writestr("xl/worksheets/sheet1.xml", '<row><c t="s"><v>1</v></c></row>' * 100_000)
    (top / "table-row.json").write_bytes(b'[{"annotations": [' + b"{}," * 15_000_000 + b"{}]}]")
    (top / "table-rows.json").write_bytes(b"[" + b"{}," * 20_000_000 + b"{}]")
    pyarrow.parquet.write_table(pa.table({"id": pa.nulls(20_000_001)}), top / "table-rows.parquet")
    return json.loads(
        subprocess.run([sys.executable, "-P", "-c", CAPPED, top], stdout=subprocess.PIPE, check=True).stdout
    )


@pytest.mark.parametrize(
    ("name", "limit"),
    [
        ("pixels.png", "250,000,000 pixels"),
        ("huge.jpg", "2 GiB"),
        ("text.png", "16 MiB"),
        ("large.xmp", "16 MiB"),
        ("entities.xmp", "DOCTYPE"),
        ("elements.xmp", "500,000 elements"),
        ("values.json", "2,000,000 values"),
        ("table-huge.csv", "2 GiB"),
        ("table-far.xlsx", "10,000,000 cells"),
        ("table-packed.xlsx", "512 MiB"),
        ("table-repeats.xlsx", "512 MiB"),
        ("table-row.json", "4 MiB"),
        ("table-rows.json", "20,000,000 rows"),
        ("table-rows.parquet", "20,000,000 rows"),
    ],
)
def test_a_file_past_a_limit_is_refused_under_a_memory_cap(refusals, name, limit):
    assert limit in refusals[name]


def test_a_text_that_parquet_stores_once_counts_each_time(tmp_path, monkeypatch):
    monkeypatch.setattr("tagscout.plugins.reader.tables.parquet.MOST_BYTES", 100_000)
    pyarrow.parquet.write_table(pa.table({"id": ["x" * 1000] * 1000}), tmp_path / "a.parquet")
    with pytest.raises(UserError, match="unpacks"):
        read_table(tmp_path / "a.parquet", {"id": []})
