"""From miRNA measurements to a diagnostic test. Import the subpackage for the stage you need."""

__version__ = "0.1.0"
