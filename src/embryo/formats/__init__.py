"""Reading and writing files, with one module to a format. docs/files.md describes the formats."""
