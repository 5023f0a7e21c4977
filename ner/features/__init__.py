"""What a tagger reads of a sentence: the NumPy half of each feature."""
