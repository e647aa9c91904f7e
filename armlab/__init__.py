"""Image pipelines on a native SIMD runtime that shows its memory and its time."""
