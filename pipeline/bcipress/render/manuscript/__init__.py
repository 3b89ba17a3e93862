"""A result for a manuscript: its tables, its figures and its methods section."""
