"""The page that shows where each word came from."""
