"""Backend-independent description of a figure: its panel states, text and timeline.

No module in this package imports matplotlib.
"""
