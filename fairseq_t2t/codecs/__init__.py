"""Between a view's tokens and the ids that a network reads and writes."""
