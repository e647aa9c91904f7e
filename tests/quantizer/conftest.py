import numpy as np
import pytest

import armlab as al
from armlab.formats.samples.drawn_digits import draw_digits


@pytest.fixture(scope="session")
def digits():
    return al.sample_model("digits")


@pytest.fixture(scope="session")
def drawn():
    """Real inputs of the digit classifier, and their digits."""
    pictures, labels = draw_digits(60, seed=5)
    return list(np.float32(pictures[:, None] / 255)), labels


@pytest.fixture(scope="session")
def small(digits, drawn):
    return al.quantize(digits, drawn[0][:30])


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    return al.sample_digits(tmp_path_factory.mktemp("samples") / "digits", 20)
