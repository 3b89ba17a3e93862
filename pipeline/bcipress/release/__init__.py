"""The contract between the stages: the release file, its schema, and reading and writing it."""
