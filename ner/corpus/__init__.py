"""Sentences, spans, tag schemes, and the files that hold them."""
