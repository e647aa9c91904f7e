import shutil

import numpy as np
import pytest

import armlab as al
from armlab.errors import ArgumentError, FormatError
from armlab.evaluation.classes import class_numbers
from armlab.evaluation.folders import list_samples


def test_a_labelled_folder_gives_accuracy_confusion_and_the_worst_cases(small, folder, tmp_path):
    shutil.copytree(folder, photos := tmp_path / "photos")
    (photos / "7" / "007.png").rename(photos / "1" / "really seven.png")
    (photos / "2" / "torn.png").write_bytes(b"")
    with pytest.warns(UserWarning, match="torn.png"):
        found = al.evaluate(small, photos)
    assert (found.count, found.top1, found.float_top1, found.agreement) == (20, 0.95, 0.95, 1)
    assert found.top5 >= 0.95 and len(found.skipped) == 1
    assert (found.confusion[1, 7], found.confusion.trace()) == (1, 19)
    (case,) = found.worst
    assert (case.name, case.expected, case.predicted) == ("1/really seven.png", 1, 7)


def test_without_labels_it_gives_agreement(digits, small, drawn):
    found = al.evaluate(small, drawn[0][:10])
    assert (found.top1, found.agreement) == (None, 1) and 25 < found.snr < 90
    with pytest.raises(ArgumentError, match="no labels, and there is no float model"):
        al.evaluate(digits, drawn[0])
    assert al.evaluate(digits, np.stack(drawn[0][:4]), [0, 1, 2, 9]).top1 == 0.75


@pytest.mark.parametrize(
    "table",
    [
        "file,label\ncats/a.png,cat\nb b.png,dog\n",
        "cats/a.png,cat\nb b.png,dog",
        "\ufeffMy set;;\r\n\r\nid;Class;File name\r\n1;cat;cats\\A.PNG\r\n2;dog;b b.png\r\n;;\r\n",
        "image\twidth\tlabel\nC:\\set\\cats\\a.png\t3\tcat\n./b b.png\t3\tdog\nTotal\t6\t\n",
        "id,label\na,cat\nb b,dog\n",
        "cats/a.png cat\nb b.png dog\n",
    ],
)
def test_a_table_as_people_write_it(tmp_path, table):
    (tmp_path / "cats").mkdir()
    for name in ("cats/a.png", "b b.png", "unlisted.png"):
        (tmp_path / name).touch()
    (tmp_path / "labels.csv").write_text(table, newline="")
    for path in (tmp_path, tmp_path / "labels.csv"):
        found = [(entry.name, entry.label) for entry in list_samples(path, with_labels=True)]
        assert found == [("cats/a.png", "cat"), ("b b.png", "dog")]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("a.png,cat,left", "may be the column of 'cat' or 'left'"),
        ("a.png,1\na.png,2", "two labels"),
        ("file,label,width\na.png,,3", "'label' of .* is empty"),
    ],
)
def test_a_doubtful_table_is_refused(tmp_path, table, message):
    (tmp_path / "a.png").touch()
    (tmp_path / "labels.csv").write_text(table)
    with pytest.raises(FormatError, match=message):
        list_samples(tmp_path, with_labels=True)


def test_a_label_is_a_name_or_a_number():
    names = ["background", "tabby, tabby cat", "crane", "Crane"]
    assert class_numbers(["Tabby_Cat"], names, 4) == ({"Tabby_Cat": 1}, "")
    assert class_numbers(["2", "03.0"], names, 4) == ({"2": 2, "03.0": 3}, "")
    numbers, note = class_numbers(["dog", "cat"], (), 2)
    assert numbers == {"cat": 0, "dog": 1} and "alphabet" in note
    with pytest.raises(ArgumentError, match="'N/A' is no number"):
        class_numbers(["0", "1", "2", "N/A"], (), 4)
    for label, message in (("crane", "any of"), ("dog", "none of"), ("4", "numbered from 0")):
        with pytest.raises(ArgumentError, match=message):
            class_numbers([label], names, 4)
