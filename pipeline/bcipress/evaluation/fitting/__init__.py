"""Folds, shuffles and models. Nothing here is handed a held-out label to fit with."""
