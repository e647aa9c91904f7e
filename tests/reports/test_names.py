from armlab.reports.units import short_names


def test_long_names_keep_the_part_that_differs():
    end = "/expand/BatchNorm/FusedBatchNormV3/ReadVariableOp"
    names = [f"model/block_{number}{end}" for number in (3, 12)] + ["dense", "a/" * 30 + "relu"]
    short = list(short_names(names).values())
    assert short == ["…model/block_3…", "…model/block_12…", "dense", "…" + names[3][-39:]]
