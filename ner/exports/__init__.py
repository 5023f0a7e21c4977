"""A tagger as files for other runtimes, and running it on one of them without TensorFlow."""

import os

# ONNX Runtime would otherwise report on its use to Microsoft, from the moment it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
