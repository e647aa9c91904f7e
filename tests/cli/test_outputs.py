import shutil
from pathlib import Path

import pytest


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("run halve.json photo.ppm -o ./photo.ppm", "would overwrite 'photo.ppm'"),
        ("run halve.json photo.ppm -o soft.ppm", "would overwrite 'photo.ppm'"),
        ("run halve.json soft.ppm -o hard.ppm", "would overwrite 'soft.ppm'"),
        ("profile halve.json --trace halve.json", "--trace would overwrite 'halve.json'"),
        ("profile halve.json photo.ppm --csv photo.ppm", "--csv would overwrite 'photo.ppm'"),
        ("profile halve.json --csv a.txt --report ./a.txt", "--csv and --report would both"),
        ("profile halve.json --csv photo.ppm", ".ppm promises another format"),
        ("profile halve.json --csv a.csv --trace a.tflite", ".tflite promises another format"),
        ("profile halve.json --report a.json", "end its name with .html"),
    ],
)
def test_no_command_writes_over_what_it_reads_or_twice(refused, words, message):
    Path("soft.ppm").symlink_to("photo.ppm")
    Path("hard.ppm").hardlink_to("photo.ppm")
    before = contents()
    assert message in refused(*words.split())
    assert contents() == before


def test_a_folders_result_never_lands_on_a_file_that_it_reads(armlab):
    Path("photos").mkdir()
    Path("photos/photo.ppm").symlink_to("../photo.ppm")
    shutil.copy("photo.ppm", "photos/other.ppm")
    before = Path("photo.ppm").read_bytes()
    result = armlab("run", "halve.json", "photos", "-o", ".")
    assert result.status == 1
    assert "would overwrite 'photos/photo.ppm'" in result.err
    assert Path("photo.ppm").read_bytes() == before
    assert Path("other.ppm").exists()


def test_a_device_may_take_several_outputs(armlab):
    words = "profile halve.json --runs 2 --csv /dev/null --trace /dev/null"
    assert armlab(*words.split()).status == 0
