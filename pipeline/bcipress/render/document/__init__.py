"""One tree for a page, and the two writers that turn it into HTML and Markdown."""
