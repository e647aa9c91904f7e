"""NaN marks the invalid elements, and none of it may reach the valid region of a result."""

import numpy as np
import pytest

import armlab as al
from armlab import ops

SIDES = [(0, 0), (3, 2), (1, 4), (0, 0)]
# The valid region of each is all that it could be.
EXACT = {
    "broadcast": lambda x: ops.add(x, ops.mean(x, 3, keepdims=True)),
    "softmax": ops.softmax,
    "mean": lambda x: ops.mean(x, (0, 3)),
    "pool": lambda x: ops.max_pool(x, 3, stride=2, padding="same"),
    "transpose": lambda x: ops.transpose(x, (2, 0, 3, 1)),
    "slice": lambda x: ops.strided_slice(x, (0, 1, -1), (2, 9, -20), (1, 2, -3)),
    "split": lambda x: ops.split(x, 2, 2)[1],
    "stack": lambda x: ops.stack([x, x], 2),
    "replicate": lambda x: ops.pad(x, SIDES, "replicate"),
    "gather": lambda x: ops.gather(x, [[0, 3]], 3),
    "depth_to_space": ops.depth_to_space,
}
SAFE = {
    "space_to_depth": ops.space_to_depth,
    "constant": lambda x: ops.pad(x, 2),
    "reflect": lambda x: ops.pad(x, 5, "reflect"),
    "symmetric": lambda x: ops.pad(x, 5, "symmetric"),
    "sum": lambda x: ops.sum(x, 1),
    "unstack": lambda x: ops.unstack(x, 8, 1)[0],
    "gather_nd": lambda x: ops.gather_nd(x, [[0, 7], [1, 0]]),
    "space_to_batch": ops.space_to_batch,
    "batch_to_space": lambda x: ops.batch_to_space(x, (2, 1), (1, 0)),
}


@pytest.mark.parametrize("region", [np.s_[:, 1:7, 2:10, :], np.s_[:, :3, 5:, :]])
@pytest.mark.parametrize("name", EXACT | SAFE)
def test_valid_regions(name, region):
    array = np.full((2, 8, 12, 4), np.nan, "f4")
    array[region] = 1
    x = al.Tensor.from_numpy(array)
    x.set_valid_region(region)
    result = (EXACT | SAFE)[name](x)
    clean = ~np.isnan(result.numpy())
    assert clean[result.info.valid_region].all()
    if name in EXACT:
        assert clean[result.info.valid_region].size == clean.sum() > 0
