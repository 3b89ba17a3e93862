"""The types, names and array helpers that every stage shares."""
