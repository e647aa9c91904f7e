import cv2
import numpy as np
import pytest
from helpers.backends import noise


@pytest.fixture
def scene():
    """`scene(shape)` is a uint8 image with soft blobs, hard edges and a little grain."""

    def scene(shape, seed=0):
        height, width = shape[:2]
        coarse = noise((height // 9 + 2, width // 9 + 2, *shape[2:]), seed=seed)
        soft, hard = (
            cv2.resize(coarse, (width, height), interpolation=how).reshape(shape)
            for how in (cv2.INTER_LINEAR, cv2.INTER_NEAREST)
        )
        return np.uint8(0.6 * soft + 0.36 * hard + 0.04 * noise(shape, seed=seed + 1))

    return scene
