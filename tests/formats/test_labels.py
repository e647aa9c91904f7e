import contextlib
import random

import pytest

import armlab as al
from armlab.formats.registry import read_labels


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "café\nsea lion, seal\n"),
        ("a.TXT", " café \r\nsea lion, seal\r\n\r\n"),
        ("a.txt", "0 café\n1  sea lion, seal"),
        ("a.txt", "0 - café\n1 - sea lion, seal"),
        ("a.txt", "2. sea lion, seal\n\n1. café"),
        ("a.txt", 'Classes:\ncafé\n"sea lion, seal"'),
        ("a.txt", "my animals\n0 café\n1 sea lion, seal"),
        ("a.txt", 'id\tname\tcount\r\n1\t"sea lion, seal"\t0\r\n0\tcafé\t1'),
        ("a.txt", '{\n "0": "café",\n "1": "sea lion, seal"\n}'),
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


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b"", "lines of labels"), ("кошка".encode("cp1251"), "UTF-8"), (b"a\0\1", "UTF-8")],
)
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
        'name,count\ncafé,2\n"sea lion, seal",1',
        'name,count\ncafé,2\n"sea\xa0lion, seal",1\nTotal,3',
        'count,species\n1,café\n0,"sea lion, seal"',
        'class,description\n1,"sea lion, seal"\n0,café',
        ',name\n1,"sea lion, seal"\n0,café',
        'id,name\n101,café\n205,"sea lion, seal"',
        'classes\ncafé\n"sea lion, seal"',
        'café,"sea lion, seal"',
        'label\ncafé\n"sea lion, seal"',
        'café\n"sea lion, seal"',
    ],
)
def test_tables_as_spreadsheets_save_them(text):
    assert read_labels(text.encode(), "a.CSV") == ("café", "sea lion, seal")


@pytest.mark.parametrize("name", ["a.txt", "a.csv"])
@pytest.mark.parametrize(
    "labels",
    [
        ("1 cent", "2 cents"),
        ("1 cent", "2 cents", "5 cents", "1 euro", "2 euros"),
        ("0 degrees", "90 degrees", "180 degrees"),
        ("0 fingers", "1 finger", "2 fingers"),
        ("0-9", "10-19", "20-29"),
        ("0.5 litres", "1.5 litres"),
        ("background", "1 euro", "2 euros"),
        ("7", "3", "1"),
        ("shirt", "shoe", "label", "3"),
    ],
)
def test_numbers_that_are_part_of_the_labels_stay(name, labels):
    assert read_labels("\n".join(labels).encode(), name) == labels


def test_a_heading_makes_numbers_the_labels():
    assert read_labels(b"id,label\n1,50\n0,30\n2,0", "a.csv") == ("30", "50", "0")
    assert read_labels(b"label,id\n1,0\n0,1", "a.csv") == ("1", "0")
    assert read_labels(b"label\n1 penny\n25 quarter", "a.csv") == ("1 penny", "25 quarter")


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.txt", "1 penny\n25 quarter", "'25 quarter' may be the class's or a part of its label"),
        ("a.csv", "id,species,colour\n0,cat,red\n1,dog,tan", "'species' or 'colour'"),
        ("a.csv", "cat,red\ndog,tan", "'cat' or 'red'"),
        ("a.csv", "name,rank\ncat,2\ndog,1", "whether the column 'rank' orders"),
        ("a.csv", "cat,1\ndog,0", "whether the column that begins with 1 orders"),
        ("a.csv", "id,name\n0,cat\n0,dog", "its own number"),
        ("a.csv", "id,name\n0,cat\n?,dog", r"has '\?' where"),
    ],
)
def test_doubt_is_named(name, text, cause):
    with pytest.raises(al.ArmlabError, match=cause):
        read_labels(text.encode(), name)


def test_any_text_gives_labels_or_a_message():
    draw = random.Random(0)
    pieces = [*'\n\n\n,,;\t "{}:-012', "id", "name", "label", "cat", "Total", "sep=", "1.0"]
    for _ in range(3000):
        data = "".join(draw.choices(pieces, k=draw.randrange(16))).encode()
        with contextlib.suppress(al.ArmlabError):
            labels = read_labels(data, draw.choice(["a.txt", "a.csv"]))
            assert labels and all(isinstance(label, str) for label in labels)
