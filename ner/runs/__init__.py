"""One training and its folder: the data that goes in, and what is kept of it."""
