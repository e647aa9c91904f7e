"""An error of several lines, as the command prints it."""

from armlab.cli import _fail


def test_a_list_in_an_error_reads_as_one_line(capsys):
    _fail("armlab lacks:\n  first, in 1 node\n  second, in 2 nodes", 1)
    assert capsys.readouterr().err == "armlab: armlab lacks: first, in 1 node; second, in 2 nodes\n"
