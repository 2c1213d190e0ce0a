"""Records, readers, tokens, vocabularies and batches. Nothing here knows of models."""
