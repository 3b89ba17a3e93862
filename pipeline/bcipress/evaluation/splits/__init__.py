"""Folds, shuffles, and the checks for leakage."""
