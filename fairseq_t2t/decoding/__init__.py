"""Search, the texts that it yields, and the Python API."""
