"""Pretrained speech encoders as front ends, run by ONNX Runtime."""

from asrkit.features.encoders.encoder import Encoder

__all__ = ["Encoder"]
