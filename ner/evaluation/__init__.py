"""Scores, significance and the report."""
