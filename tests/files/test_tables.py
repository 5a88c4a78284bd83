"""Tables as people save them."""

import csv
import io
import json
from datetime import datetime
from itertools import chain

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tagscout.core.errors import UserError
from tagscout.core.lists import join_lists, split_lists
from tagscout.core.photos import PHOTO_SCHEMA
from tagscout.plugins.exporter.lines import csv_lines
from tagscout.plugins.reader.table import TableReader
from tagscout.plugins.reader.tables import read_table
from tagscout.plugins.reader.tables.dates import parse_dates
from tagscout.plugins.reader.tables.degrees import parse_degrees
from tagscout.plugins.reader.tables.json_rows import json_rows

seeded = settings(derandomize=True, deadline=None, max_examples=60, database=None)
TRICKY = st.text(st.sampled_from("ab;,\"'=+-@[]\\|\t\n é犬"), min_size=1).map(str.strip).filter(bool)
ROWS = [["id", "tags"], ["007", "España;a, b"], ["1990.10", "1990.10;1990.1"], ["1990.1", "007"]]


@pytest.fixture
def read(tmp_path):
    def read(content=None, name="photos.csv", known=None, **options):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return TableReader(**options).read(tmp_path / name, tmp_path, known, map)

    return read


def as_csv(rows, **options):
    csv.writer(text := io.StringIO(), **options).writerows(rows)
    return text.getvalue()


def assert_is_rows(reading):
    assert reading.photos.schema == PHOTO_SCHEMA
    assert reading.photos["id"].to_pylist() == [row[0] for row in ROWS[1:]]
    assert reading.photos["tags"].to_pylist() == [row[1].split(";") for row in ROWS[1:]]


def test_a_german_spreadsheet(read):
    text = (
        "Archiv;;;;\r\n\r\nID;Keywords;Latitude;Longitude;taken_at\r\n"
        '0042;"Köln;Dom";50,94;6,96;31.10.2018 07:15\r\n;;;;\r\n2001.10;"Gemüse;2018";0;0;02.03.2019 12:00\r\n'
    )
    reading = read(text.encode("cp1252"))
    assert reading.photos.select(["id", "tags", "lat", "lon", "taken_at"]).to_pydict() == {
        "id": ["0042", "2001.10"],
        "tags": [["Köln", "Dom"], ["Gemüse", "2018"]],
        "lat": [50.94, None],
        "lon": [6.96, None],
        "taken_at": [datetime(2018, 10, 31, 7, 15), datetime(2019, 3, 2, 12)],
    }
    assert not reading.skipped


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("above", [[], [["Photo"], [], ["Two\nlines", "x", "y", "z"]]])
def test_every_form_of_text(read, encoding, separator, above):
    assert_is_rows(read(as_csv(above + ROWS, delimiter=separator).encode(encoding)))


@pytest.mark.parametrize("lists", [True, False])
def test_parquet_and_json(read, tmp_path, lists):
    records = [{"ID": photo, "Keywords": tags.split(";") if lists else tags} for photo, tags in ROWS[1:]]
    pyarrow.parquet.write_table(pa.Table.from_pylist(records), tmp_path / "a.parquet")
    assert_is_rows(read(name="a.parquet"))
    assert_is_rows(read("\n".join(map(json.dumps, records)), "a.jsonl"))
    assert_is_rows(read("\n\n".join(map(json.dumps, records)), "a.jsonl"))
    assert_is_rows(read(json.dumps(records), "a.json"))


def test_json_numbers_keep_their_spelling(read):
    photos = read('{"id": 1990.10, "tags": [1.10]}\n{"id": 1990.1, "lat": 1.5, "lon": 2}', "a.jsonl").photos
    assert photos.select(["id", "tags", "lon"]).to_pydict() == {
        "id": ["1990.10", "1990.1"],
        "tags": [["1.10"], []],
        "lon": [None, 2],
    }


def test_a_workbook_with_its_table_on_a_later_sheet(read, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet()
    for row in [[], ["Archive"], ["ID", "Date"], ["007", datetime(2019, 3, 2, 12)], [], [12]]:
        sheet.append([None, *row])
    book.save(tmp_path / "a.xlsx")
    assert read_table(tmp_path / "a.xlsx", {"id": [], "date": []}).to_pylist() == [
        {"id": "007", "date": "2019-03-02T12:00:00", "row": 4},
        {"id": "12", "date": None, "row": 6},
    ]


@pytest.mark.parametrize("last", ["c,", "c"])  # even rows, and uneven ones
def test_rows_are_numbered_as_in_a_spreadsheet(tmp_path, last):
    (tmp_path / "a.csv").write_text(f'"A\ntitle",\n\nid,note\n\na,"two\nlines"\n,\n{last}\n')
    assert read_table(tmp_path / "a.csv", {"id": [], "absent": []}).to_pylist() == [
        {"id": "a", "absent": None, "row": 5},
        {"id": "c", "absent": None, "row": 7},
    ]


def test_quotes_are_text_in_a_tsv_that_quotes_nothing(read):
    assert read('id\ttitle\na\t"Rex" at home\nb\t"Up', "a.tsv").photos["title"].to_pylist() == ['"Rex" at home', '"Up']


def test_names_are_composed_and_ids_are_not(tmp_path):
    (tmp_path / "a.csv").write_bytes("id,entity\no\u0308,Ko\u0308ln\u00a0Dom".encode())
    (row,) = read_table(tmp_path / "a.csv", {"id": [], "entity": []}).to_pylist()
    assert (row["id"], row["entity"]) == ("o\u0308", "K\u00f6ln Dom")


@pytest.mark.parametrize(
    ("tag", "encoding"),
    [("собака", "cp1251"), ("кот", "cp1251"), ("Αθήνα", "cp1253"), ("Wrocław", "cp1250"), ("北京市", "gbk")],
)
def test_other_encodings_are_refused_until_they_are_named(read, tag, encoding):
    with pytest.raises(UserError, match=r"line 3.*reader.table.encoding"):
        read(f"id,tags\n0,dog\n1,{tag}".encode(encoding))
    assert read(encoding=encoding).photos["tags"].to_pylist() == [["dog"], [tag]]


@pytest.mark.parametrize("tag", ["España", "à", "jääöljy", "þýðing", "«été»…", "¿Qué?", "5 m³", "••••", "Größe"])
def test_western_text_is_not_taken_for_another_code_page(read, tag):
    assert read(f"id,tags\n1,{tag}".encode("cp1252")).photos["tags"].to_pylist() == [[tag]]


@pytest.mark.parametrize(
    ("last", "ids"),
    [
        ("Total,,", "a"),
        ("Grand Total:,12,101.5", "a"),
        (",Summe,3", "a"),
        ("Total 1 photo,,\n,,", "a"),
        ("total,dog,", "a total"),
        ("7,total,", "a 7"),
        ("total.jpg,,", "a total.jpg"),
    ],
)
def test_a_closing_total_is_no_photo(read, last, ids):
    reading = read(f"id,tags,lat\na,dog,\n{last}\n")
    assert reading.photos["id"].to_pylist() == ids.split()
    assert [entry["item"] for entry in reading.skipped] == ["row 3"] * (ids == "a")


@seeded
@given(st.lists(st.dictionaries(st.text("a{,", max_size=2), TRICKY.filter(lambda it: len(it) < 4), max_size=2)))
def test_json_rows_come_whole_through_a_small_window(rows):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("tagscout.plugins.reader.tables.json_rows.LONGEST", 80)
        for text in (json.dumps(rows), json.dumps(rows, indent=1) + "\n", "\r\n".join(map(json.dumps, rows))):
            assert list(chain(*json_rows("a.json", io.BytesIO(text.encode())))) == list(enumerate(rows, 1))


@pytest.mark.parametrize(
    ("cells", "options", "tags"),
    [
        (["a, b", "c"], {}, [["a", "b"], ["c"]]),
        (["a, b", "c;d"], {}, [["a, b"], ["c", "d"]]),
        (["a|b", "c;d"], {"tag_separator": "|"}, [["a", "b"], ["c;d"]]),
        (["['a', \"b's\"]", "[]"], {}, [["a", "b's"], []]),
    ],
)
def test_what_parts_the_tags(read, cells, options, tags):
    assert read(as_csv([["id", "tags"], *enumerate(cells)]), **options).photos["tags"].to_pylist() == tags


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("name,colour\na,b", "a.csv", "no column 'id' or 'file'. Columns found: 'name', 'colour'"),
        ("id\na\nb\n\na", "a.csv", "'a' in rows 2, 5"),
        ("id,tags\n,dog", "a.csv", "row 2: no id"),
        ("id,tags,Tags\na,b,c", "a.csv", "columns 2 and 3"),
        ("id,tags\na,dog,cat", "a.csv", "row 2: 3 cells under 2"),
        ('id,tags\na,"dog\nb,cat\n', "a.csv", "row 2: a quote"),
        ('id,tags\na,"dog\nb,"cat\nc,cow\n', "a.csv", "row 2: a quote"),
        ("id,date\na,02/03/2019", "a.csv", "'02/03/2019' in row 2 .*reader.table.day_first=true"),
        ("id,date\na,13/03/2019\nb,03/13/2019", "a.csv", "row 2 and .* row 3"),
        ("id,tags\na," + "x;" * 5001, "a.csv", "row 2: a photo may have 5,000 tags"),
        (b"id\n\x81\x8d", "a.csv", "reader.table.encoding"),
        ("", "a.csv", "empty"),
        ('{"id": "a"}\n{"id":', "a.jsonl", "row 2"),
        ('{"id": "a"}\n{"id": {"b": 1}}', "a.jsonl", "row 2: 'id' must be"),
        ('{"id":' + "[" * 100_000, "a.jsonl", "row 1"),
        ('[{"id": "a"}, ', "a.json", "row 2: .*cut off"),
        ('[{"id": "a"} {"id": "b"}]', "a.json", "row 1: .*comma"),
        ("id", "a.parquet", "not a Parquet"),
        ("id", "a.xlsx", "not an xlsx"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refusals_name_the_cause(read, content, name, message):
    with pytest.raises(UserError, match=message):
        read(content, name)


def test_what_is_not_a_fact_is_missing(read):
    reading = read("id,date,lat,lon\na,0000:00:00 00:00:00,0,0\nb,1950-00-01T00:00:00,95,1\nc,2019-02-31 10:00:00,0,5")
    assert reading.photos["taken_at"].null_count == 3
    assert reading.photos["lon"].to_pylist() == [None, None, 5]
    assert [entry["item"] for entry in reading.skipped] == ["rows 3, 4", "row 3"]


def test_columns_are_named_when_no_tags_were_found(read):
    assert [entry["item"] for entry in read("id,etiquetas\na,perro").skipped] == ["etiquetas"]


def test_files_are_found_hashed_and_watched(read, make, tmp_path):
    make.tree(tmp_path, {"img/a.jpg": make.picture(), "img/b.jpg": make.picture(xmp=make.xmp(["x"])), "c.jpg": b"no"})
    first = read("path\nimg\\a.jpg\nC:\\Users\\me\\img\\b.jpg\nc.jpg\ngone.jpg")
    assert first.photos["file"].to_pylist() == ["img/a.jpg", "img/b.jpg", "c.jpg", "gone.jpg"]
    a, b, *lost = first.photos["pixels"].to_pylist()
    assert a and a == b and lost == [None, None]
    assert {entry["item"] for entry in first.skipped} == {"c.jpg", "gone.jpg"}
    assert read(known=first.photos) == first

    before = TableReader().fingerprint(tmp_path / "photos.csv", tmp_path)
    make.tree(tmp_path, {"img/a.jpg": make.picture(1)})
    assert TableReader().fingerprint(tmp_path / "photos.csv", tmp_path) != before
    assert read(known=first.photos).photos["pixels"][0].as_py() != a


@seeded
@given(
    st.lists(st.datetimes(datetime(1850, 1, 1), datetime(2099, 1, 1)), min_size=1, max_size=5),
    st.sampled_from(
        ["%Y-%m-%dT%H:%M:%S", "%Y:%m:%d %H:%M:%S", "%Y/%m/%d %H:%M:%S.%f", "%d.%m.%Y %H:%M:%S", "%m/%d/%Y %I:%M:%S %p"]
    )
    | st.sampled_from(["%d %b %Y %H:%M:%S", "%A, %B %d, %Y at %I:%M:%S %p", "%Y%m%d_%H%M%S"]),
)
def test_dates_in_any_spelling(times, spelling):
    times = [*times, datetime(2020, 1, 31)]
    found, offsets = parse_dates(pa.array([time.strftime(spelling) for time in times]), np.arange(9), None)
    assert found.to_pylist() == [time.replace(microsecond=0) for time in times]
    assert offsets.null_count == len(times)


@pytest.mark.parametrize(
    ("text", "day_first", "time", "offset"),
    [
        ("2019-03-02T12:00:00-03:30", None, datetime(2019, 3, 2, 12), -210),
        ("2019-03-02 12:00Z", None, datetime(2019, 3, 2, 12), 0),
        ("2/3/19", True, datetime(2019, 3, 2), None),
        ("2/3/98", False, datetime(1998, 2, 3), None),
        ("3.3.2019", None, datetime(2019, 3, 3), None),
        ("2. März 2019", None, datetime(2019, 3, 2), None),
        ("43526.5", None, datetime(2019, 3, 2, 12), None),
        ("1551528000", None, datetime(2019, 3, 2, 12), 0),
        ("2019", None, None, None),
    ],
)
def test_single_dates(text, day_first, time, offset):
    assert [it[0].as_py() for it in parse_dates(pa.array([text]), np.arange(1), day_first)] == [time, offset]


@seeded
@given(st.integers(0, 179), st.integers(0, 59), st.integers(0, 59))
def test_degrees_in_any_spelling(degrees, minutes, seconds):
    size, part = degrees + minutes / 60 + seconds / 3600, minutes + seconds / 60
    texts = [f"{-size}", f"−{size:f}".replace(".", ","), f"{size:f}° W", f"{degrees},{part:f}W"]
    texts += [f"{degrees}°{minutes}′{seconds}″S", f"{degrees} deg {minutes}' {seconds}.00\" W"]
    assert parse_degrees(pa.array(texts)) == pytest.approx([-size] * 6, abs=1e-6)


@seeded
@given(st.lists(st.lists(TRICKY, max_size=3), min_size=1, max_size=4))
def test_lists_survive_a_cell(lists):
    assert split_lists(join_lists(pa.array(lists, pa.list_(pa.string())))).to_pylist() == lists


@seeded
@given(st.lists(TRICKY | st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1), min_size=1, max_size=4))
def test_protected_cells_come_back_unchanged(tmp_path_factory, texts):
    written = "".join(csv_lines(pa.table({"number": range(len(texts)), "id": texts})))
    assert not any(text.startswith(tuple("=+-@")) for _, text in csv.reader(io.StringIO(written)))
    path = tmp_path_factory.getbasetemp() / "cells.csv"
    path.write_bytes(written.encode())
    assert read_table(path, {"id": []})["id"].to_pylist() == texts


@settings(seeded, max_examples=80)
@given(st.sampled_from(["a.csv", "a.jsonl"]), st.binary(max_size=30) | st.text('0123,;:."-/\n{}[]T ').map(str.encode))
def test_any_bytes_are_read_or_refused(tmp_path_factory, name, noise):
    path = tmp_path_factory.getbasetemp() / name
    path.write_bytes((b"id,date,lat,lon,tags\na," if name == "a.csv" else b'{"id": "a"}\n{"id": "b", "date":') + noise)
    try:
        assert TableReader().read(path, path, None, map).photos["id"][0].as_py() == "a"
    except UserError as error:
        assert "row" in str(error) or name in str(error)
