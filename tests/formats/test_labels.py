import pytest

import armlab as al
from armlab.formats.registry import read_labels


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "café\nsea lion, seal\n"),
        ("a.TXT", " café \r\nsea lion, seal\r\n\r\n"),
        ("a.txt", "0 café\n1  sea lion, seal"),
        ("a.txt", "1:café\n2:sea lion, seal"),
        ("a.txt", "{0: 'café',\n 1: \"sea lion, seal\"}"),
        ("a.txt", "n01440764 café\nn01443537 sea lion, seal"),
        ("a.csv", 'index,mid,display_name\r\n0,/m/1,café\r\n1,/m/2,"sea lion, seal"\r\n'),
    ],
)
def test_labels_as_people_save_them(name, text, encoding):
    assert read_labels(text.encode(encoding), name) == ("café", "sea lion, seal")


def test_numbers_may_leave_gaps_or_be_the_labels():
    assert read_labels(b"0 a\n2 b", "a.txt") == ("a", "", "b")
    assert read_labels(b"10\n11", "a.txt") == ("10", "11")
    assert read_labels(b"5 euro\n10 euro", "a.txt") == ("5 euro", "10 euro")


@pytest.mark.parametrize(("data", "cause"), [(b"\n", "lines of labels"), (b"caf\xe9", "UTF-8")])
def test_what_is_no_list_of_labels_is_refused(data, cause):
    with pytest.raises(al.ArmlabError, match=f"'a.txt'.*{cause}"):
        read_labels(data, "a.txt")


@pytest.mark.parametrize(
    "text",
    [
        "index;mid;display_name\n0;/m/1;café\n1;/m/2;sea lion, seal",
        "0\tcafé\r1\tsea lion, seal",
        '"index","name"\n"0","café"\n"1","sea lion, seal"',
        'sep=,\nTitle\nid,Display Name,note,\n1.0,café,new,\n,,,\n2.0,"sea lion, seal",old,\n,,,',
        'name,index\n"sea lion, seal",1\ncafé,0',
        'label\ncafé\n"sea lion, seal"',
        'café\n"sea lion, seal"',
    ],
)
def test_tables_as_spreadsheets_save_them(text):
    assert read_labels(text.encode(), "a.CSV") == ("café", "sea lion, seal")
