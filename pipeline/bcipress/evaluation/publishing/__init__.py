"""From scores to a release: its assembly, wording and privacy."""
