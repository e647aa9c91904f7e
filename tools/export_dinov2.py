"""Exports DINOv2-small from PyTorch, for `python -m benchmarks transformers`.

It needs torch, transformers and onnxscript, but not armlab, so any environment will do:

    python tools/export_dinov2.py build/dinov2_small.onnx
"""

import sys

import torch
import transformers

if __name__ == "__main__":
    model = transformers.AutoModel.from_pretrained("facebook/dinov2-small").eval()
    photo = torch.zeros(1, 3, 224, 224)
    torch.onnx.export(model, (photo,), sys.argv[1], external_data=False)
