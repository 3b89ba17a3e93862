"""bcipress, timed beside what a user would pick instead. Run with `python build.py bench`."""
