"""Reads predictions from files: which column is what, and what a label or a score is."""
