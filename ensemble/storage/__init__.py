"""Fitted models at work: model files, predictions for a file, and ONNX."""
