"""All that imports fairseq, and every change to another library or to the process. docs/architecture.md lists them."""
