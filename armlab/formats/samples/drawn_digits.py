"""Draws digits as a pen would: light on dark, 28 by 28, in several styles, each bent at random."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

SIDE, _FINE = 28, 3


def _arc(
    x: float, y: float, rx: float, ry: float, start: float, stop: float
) -> list[tuple[float, float]]:
    """Degrees run clockwise from the right, in a unit square whose y points down."""
    angles = np.radians(np.linspace(start, stop, 14))
    return list(zip(x + rx * np.cos(angles), y + ry * np.sin(angles), strict=True))


_STEM: list[tuple[float, float]] = [(0.5, 0), (0.5, 1)]
_SEVEN = [(0.12, 0.02), (0.86, 0.02), (0.42, 1)]
_RING = _arc(0.48, 0.26, 0.3, 0.26, 0, 360)
# For each digit its styles, and for each style its strokes.
_STYLES: list[list[list[list[tuple[float, float]]]]] = [
    [[_arc(0.5, 0.5, 0.36, 0.5, -90, 270)], [_arc(0.5, 0.5, 0.3, 0.5, -70, 280)]],
    [
        [_STEM],
        [_STEM],
        [[(0.26, 0.26), *_STEM]],
        [[(0.24, 0.14), *_STEM]],
        [[(0.26, 0.2), *_STEM], [(0.22, 1), (0.78, 1)]],
    ],
    [
        [[*_arc(0.5, 0.27, 0.32, 0.27, 190, 400), (0.14, 1), (0.9, 1)]],
        [
            [
                *_arc(0.45, 0.35, 0.3, 0.35, 215, 380),
                *_arc(0.3, 0.83, 0.22, 0.16, 50, 290),
                (0.95, 1),
            ]
        ],
    ],
    [
        [_arc(0.46, 0.24, 0.3, 0.24, 200, 450) + _arc(0.46, 0.74, 0.36, 0.26, -90, 160)],
        [[(0.18, 0), (0.8, 0), *_arc(0.46, 0.7, 0.36, 0.3, -100, 150)]],
    ],
    [
        [[(0.68, 1), (0.68, 0), (0.08, 0.68), (0.92, 0.68)]],
        [[(0.24, 0), (0.12, 0.58), (0.88, 0.56)], [(0.72, 0.04), (0.68, 1)]],
        [[(0.16, 0), *_arc(0.42, 0.32, 0.3, 0.22, 180, 20)], [(0.76, 0), (0.7, 1)]],
    ],
    [
        [[(0.82, 0), (0.26, 0), *_arc(0.46, 0.68, 0.36, 0.32, -130, 155)]],
        [[(0.95, 0), (0.36, 0.1), *_arc(0.4, 0.74, 0.3, 0.26, -110, 165)]],
    ],
    [
        [_arc(0.6, 0.62, 0.44, 0.62, 295, 175) + _arc(0.5, 0.71, 0.33, 0.29, 175, -175)],
        [[(0.62, 0), (0.3, 0.4), *_arc(0.5, 0.75, 0.3, 0.25, 180, -190)]],
    ],
    [[_SEVEN], [[(0.12, 0.26), *_SEVEN]], [_SEVEN, [(0.34, 0.52), (0.9, 0.52)]]],
    [
        [_arc(0.5, 0.23, 0.28, 0.23, 90, 450), _arc(0.5, 0.73, 0.34, 0.27, -90, 270)],
        [_arc(0.5, 0.2, 0.3, 0.2, 30, -210) + _arc(0.5, 0.8, 0.26, 0.2, -30, 210) + [(0.78, 0.28)]],
    ],
    [
        [_RING, [(0.78, 0.1), (0.68, 1)]],
        [_RING + _arc(0.4, 0.4, 0.4, 0.6, -10, 125)],
    ],
]


def _draw(digit: int, random: np.random.Generator) -> NDArray[Any]:
    styles = _STYLES[digit]
    turn, slant = random.normal(0, 0.13), random.normal(-0.08, 0.18)
    rotation = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
    height = random.uniform(15, 22)
    warp = rotation @ [[height * random.uniform(0.6, 1.15), height * slant], [0, height]]
    waves, phases = random.normal(0, 3.5, (2, 2)), random.uniform(0, 7, 2)
    bend, centre = random.uniform(0, 0.09, 2), SIDE / 2 + random.normal(0, 1.2, 2)
    canvas = Image.new("L", (SIDE * _FINE, SIDE * _FINE))
    ink, width = int(random.uniform(170, 255)), int(random.uniform(1.3, 3.8) * _FINE)
    for stroke in styles[random.integers(len(styles))]:
        knots = np.array(stroke) - 0.5 + random.normal(0, 0.015, (len(stroke), 2))
        along = np.linspace(0, len(knots) - 1, 12)
        along = np.union1d(along, range(len(knots)))
        points = np.stack([np.interp(along, range(len(knots)), axis) for axis in knots.T], axis=1)
        points = (points + bend * np.sin(points @ waves + phases)) @ warp.T + centre
        ImageDraw.Draw(canvas).line((points * _FINE).ravel().tolist(), ink, width, "curve")
    return np.asarray(canvas.reduce(_FINE))


def draw_digits(count: int, seed: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """uint8 images of shape (count, 28, 28, 1), and their digits."""
    random, digits = np.random.default_rng(seed), np.arange(count) % 10
    return np.stack([_draw(int(digit), random) for digit in digits])[..., None], digits
