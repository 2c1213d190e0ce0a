"""T5 and BART. transformers' own layers compute on padding and keep a cache for each hypothesis, at half this speed."""
