"""Pretrained word vectors: where they come from, and the feature that keeps them frozen."""
