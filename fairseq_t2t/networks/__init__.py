"""Networks and their parts. Nothing here knows of tasks or files."""
