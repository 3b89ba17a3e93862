"""The models, and their fits. Nothing here is handed a held-out label to fit with."""
