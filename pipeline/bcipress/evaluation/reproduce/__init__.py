"""The `reproduce` command: a shared study, run again and compared with its release."""
