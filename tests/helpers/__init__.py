"""Shared test utilities: input generators, output parsers, assertions and the oracle."""
