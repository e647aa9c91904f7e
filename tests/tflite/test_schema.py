import write_tflite_schema as tool


def test_the_stored_schema_is_that_of_the_binding():
    assert tool.FILE.read_text() == tool.as_text(tool.learn())
