"""A released line of the list may gain optional parameters, and must otherwise stay."""

from pathlib import Path

from helpers.public_surface import public_surface

PINNED = Path(__file__).parent / "saved" / "public-surface.txt"


def test_nothing_public_changes_or_appears_by_accident():
    assert public_surface() == PINNED.read_text("utf-8").splitlines()
