"""From a file, a folder or a Python object to arrays."""
