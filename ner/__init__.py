"""Sequence taggers in TensorFlow 1.x graph style."""
