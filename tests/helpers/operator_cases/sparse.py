"""A model of one sparse constant."""

import numpy as np
import tflite

from armlab.formats.tflite.tables import Table
from armlab.formats.tflite.writer import Writer


def sparse_model(segments=(0, 1, 3), indices=(1, 0, 1)):
    """Weights of (4, 4) in blocks of (2, 2), of which the first is left out."""
    dense = Table("DimensionMetadata", dense_size=2)
    listed = Table("DimensionMetadata", format=tflite.DimensionType.SPARSE_CSR)
    listed.array_segments_type = listed.array_indices_type = tflite.SparseIndexVector.Uint8Vector
    listed.array_segments = Table("Uint8Vector", values=segments)
    listed.array_indices = Table("Uint8Vector", values=indices)
    sparsity = Table("SparsityParameters", traversal_order=[0, 1, 2, 3], block_map=[0, 1])
    sparsity.dim_metadata = [dense, listed, dense, dense]
    writer = Writer()
    stored = writer.constant(np.arange(1, 13, dtype="f4"), shape=(4, 4), sparsity=sparsity)
    writer.operator("DENSIFY", [stored], [writer.output((4, 4), "float32")])
    return writer.pack()
