"""Authors' Markdown, with its roles and directives."""
