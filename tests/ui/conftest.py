import pytest

import armlab as al


@pytest.fixture
def new_lab(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    labs = []

    def make(source=None):
        labs.append(al.Lab(source))
        return labs[-1]

    yield make
    for lab in labs:
        lab.close()
