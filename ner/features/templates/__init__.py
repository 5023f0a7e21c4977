"""Hand-made features: attributes of words, joined by templates."""
