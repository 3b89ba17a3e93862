"""What can be said and shown of a result: sentences, figures, tables and credits."""
