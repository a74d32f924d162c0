"""Model files, their migrations, and ONNX."""
