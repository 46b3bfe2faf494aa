"""Output path validation, and a writer for each file format."""
