"""The compiled inner loops. They release the GIL, so folds run in threads, and are cached after first use."""
