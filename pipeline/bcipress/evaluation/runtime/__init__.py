"""The cache, the executor, and users' own code."""
