"""The compiled inner loops.

They release the GIL, so folds run in threads, and are cached after their first use.
They are plain loops, which compile several times faster than array expressions.
"""
