"""Loading and validation of numeric tables from built-in data sets, files and Python objects."""
