"""Parity with the Julia original: its random number generator, its rounding and its recordings."""
