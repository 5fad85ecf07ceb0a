"""Behind ``mirdx run`` and the notebook helpers: parameters, kernel and files."""
