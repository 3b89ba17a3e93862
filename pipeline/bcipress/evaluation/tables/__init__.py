"""Text and workbook tables, and the patterns that find files."""
