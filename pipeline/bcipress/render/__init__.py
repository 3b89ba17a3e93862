"""Releases and content → pages, figures, Markdown copies and feeds."""
