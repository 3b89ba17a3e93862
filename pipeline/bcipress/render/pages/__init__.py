"""The pages of a site, each a function from its inputs to a tree."""
