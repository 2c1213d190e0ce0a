# Recipes for scripts/run_recipe.py. `published` is the paper's test BLEU-4, from the whole training set.

best:
  protocol: wikibio
  train: --task table_to_text --arch lstm_copy --optimizer adam --lr 0.002 --batch-size 32 --max-epoch 10 --dropout 0.3

# Shahidi, Li and Lin (2020), with each of our own additions turned off.
shahidi:
  protocol: wikibio
  train: >-
    --task table_to_text --arch lstm_copy_wikibio --optimizer adam --lr 0.0005 --clip-norm 5 --batch-size 32
    --sentence-avg --max-epoch 10 --max-source-words 100 --no-ema-warmup --beam 1 --copy-unknown --collapse-repeats
    --valid-bleu-items 0 --generate-copied-words --swap-rate 0 --hide-rate 0 --no-forced-copy --no-repair --no-rerank
    --no-blanks --no-respelling
  published: {default: 46.76}
  published_rows: 580000
