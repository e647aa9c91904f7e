"""One colour for each tensor, the same in every view."""

# Okabe and Ito's and Paul Tol's colours for colour-blind readers: those that show in both themes.
PALETTE = (
    "#56b4e9",
    "#e69f00",
    "#009e73",
    "#cc79a7",
    "#0072b2",
    "#d55e00",
    "#ddcc77",
    "#aa4499",
    "#999933",
)

MARK_COLOUR = "#f0e442"  # of what is drawn over a picture and has no class

_colours: dict[str, str] = {}


def tensor_colour(name: str) -> str:
    """Colours are dealt in turn and kept, so neighbours differ, which a hash would not ensure."""
    return _colours.setdefault(name, PALETTE[len(_colours) % len(PALETTE)])


def class_colour(number: int) -> str:
    return PALETTE[number % len(PALETTE)]
