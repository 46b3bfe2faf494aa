"""The command-line interface, which translates arguments into calls of the Python API."""
