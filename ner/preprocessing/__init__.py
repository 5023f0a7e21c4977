"""From text to the arrays that a model is fed."""
