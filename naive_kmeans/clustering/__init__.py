"""The clustering engine, which runs the loop of `algorithm.py` on a Table to produce a Run."""
