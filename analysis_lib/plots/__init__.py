"""Results in, a Matplotlib figure out.

Classes differ in marker or hatching as well as in colour.
"""
