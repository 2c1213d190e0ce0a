"""Model files: fairseq's checkpoints and our exports, and the typed manifest that both hold."""
