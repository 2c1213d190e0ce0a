"""Networks and their parts. Nothing here knows of records or files."""
