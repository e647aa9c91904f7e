import pytest

from armlab.formats.tflite.writer import Writer


@pytest.fixture
def write(tmp_path):
    """Saves a `Writer`'s model."""

    def save(writer, name="model.tflite"):
        (tmp_path / name).write_bytes(writer.pack())
        return tmp_path / name

    return save


@pytest.fixture
def split_model():
    """Writes (cumsum(|x|) + |x|) * x. armlab lacks the sum in the middle."""

    def make(exclusive=False, middle="CUMSUM"):
        m = Writer()
        x, y = m.input((2, 3), "float32", name="x"), m.output((2, 3), "float32", name="y")
        a, b, c = (m.tensor((2, 3), "float32", name=name) for name in "abc")
        m.operator("ABS", [x], [a])
        if middle == "CUMSUM":
            m.operator(middle, [a, m.constant(1)], [b], "Cumsum", exclusive=exclusive)
        else:
            m.operator(middle, [a], [b], custom=b"\0")
        m.operator("ADD", [b, a], [c], "Add")
        m.operator("MUL", [c, x], [y], "Mul")
        return m

    return make
