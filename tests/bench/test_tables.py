from decimal import Decimal

import pytest

from debiasbench import tables
from debiasbench.tables import read_number, read_table
from debiasproxy.errors import InputError

CLEAN = 'request,source_a\nr1,"café, inc"\nr2,b\n'
ROWS = [{"request": "r1", "source_a": "café, inc"}, {"request": "r2", "source_a": "b"}]


@pytest.fixture
def read(tmp_path):
    def read(content, required=("request", "source_a")):
        (tmp_path / "t.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(tmp_path / "t.csv", required)

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.rstrip(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN + "request,source_a\n",
        "Request;Source A\nr1;café, inc\n;\n\nr2;b\n",
        "REQUEST\tsourceA\nr1\tcafé, inc\nr2\tb\n",
        "sep=:\nrequest:source-a\nr1:café, inc\nr2:b\n",
        '"My 5 inch report\nrequest,\n\n' + CLEAN,
        ',request , "source_a"\n0, r1 , "café, inc" \n1,r2,b\n',
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(read, content):
    assert [row for _, row in read(content)] == ROWS


def test_a_row_has_the_line_that_it_starts_on(read):
    assert read('\nTitle\nrequest,source_a\n"two\nlines",a\n\nshort\n') == [
        (4, {"request": "two\nlines", "source_a": "a"}),
        (7, {"request": "short", "source_a": ""}),
    ]


def test_a_doubtful_quote_and_a_column_with_no_heading_are_mentioned(tmp_path):
    (path := tmp_path / "t.csv").write_text(',request\n0,"A kettle\nunder 27"\n')
    said = []
    assert read_table(path, ["request"], tell=said.append) == [(2, {"request": "A kettle\nunder 27"})]
    assert "column 1, which has no heading" in said[0]
    assert ":2: a quoted cell spans several lines" in said[1]


def test_either_of_two_columns_may_be_required(read):
    assert read("text\nhello\n", ["request|text"]) == [(2, {"text": "hello"})]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "has no header"),
        ("Title\nrequest;sorce_a\n", ":2: the header lacks 'source_a'; it has request, sorce_a"),
        ("request,source_a,Source A\n", ":1: the column 'source_a' is there twice"),
        (CLEAN + "r3,0,5\n", ":4: has 3 cells under a header of 2"),
        (CLEAN + 'r3,"open\nr4,b\n', ":4: a quote is opened and never closed"),
        (CLEAN + 'r3,"open\n' + "r4,b\n" * 30_000, ":4: a cell is over"),
        (CLEAN + 'r3,"open\nr4,b\nr5,a 27"\n', ":4: a quote is left open, and takes in 3 lines"),
        (CLEAN + '"r3,open\nr4\na 27" screen,b\n', ":4: a quote is left open"),
        (CLEAN.encode("cp1252"), "line 2 is not UTF-8"),
        ("request,source_a\n".encode("utf-16-le"), "save it as CSV UTF-8"),
    ],
    ids=range(10),
)
def test_a_wrong_file_is_refused_with_its_line(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_the_size_limit_is_stated(read, monkeypatch):
    monkeypatch.setattr(tables, "MAX_TABLE_BYTES", 2**20)
    with pytest.raises(InputError, match="over the limit of 1 MiB"):
        read(CLEAN * 50_000)


def test_a_hundred_thousand_rows_are_all_read(read):
    assert len(read("request,source_a\n" + "r1,a.example\n" * 100_000)) == 100_000


@pytest.mark.parametrize(
    ("text", "number"),
    {
        "0,5": "0.5",
        "４５．５": "45.5",
        "0,125": "0.125",
        "1.234": "1.234",
        "1.234,5": "1234.5",
        "1,234.5": "1234.5",
        "1,234,567": "1234567",
        "1\u00a0234,5": "1234.5",
        "−2,5E-1": "-0.25",
    }.items(),
)
def test_numbers_may_have_a_decimal_comma(text, number):
    assert read_number(text) == Decimal(number)


@pytest.mark.parametrize("text", ["", "nan", "inf", "1,2,3", "1 2", "1_0"])
def test_what_is_no_number_is_refused(text):
    with pytest.raises(ValueError, match="is not a number"):
        read_number(text)


def test_a_comma_that_could_be_either_is_refused():
    with pytest.raises(ValueError, match=r"'1,234' is ambiguous; write 1234 or 1\.234"):
        read_number("1,234")
