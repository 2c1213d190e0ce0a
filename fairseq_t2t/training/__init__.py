"""Preparing a corpus, the weights that a run starts from, the loss and validation."""
