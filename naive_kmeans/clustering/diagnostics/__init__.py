"""Diagnostics for a student's k-means loop: parse its history, replay it and identify bugs."""
