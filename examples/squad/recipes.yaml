# Recipes for scripts/run_recipe.py. `published` is the paper's test BLEU-4, from the whole training set.

best:
  protocol: [squad, squad-grouped]
  train: >-
    --task question_gen --arch lstm_copy --optimizer adam --lr 0.002 --batch-size 64 --max-epoch 7 --dropout 0.3
    --encoder-embed-dim 50 --decoder-embed-dim 50 --encoder-embed-path {vectors} --decoder-embed-path {vectors}

# Shahidi, Li and Lin (2020), with each of our own additions turned off. The vectors are GloVe's of 300 dimensions.
shahidi-split-1:
  protocol: [squad, squad-grouped]
  train:
    - &shahidi >-
      --task question_gen --optimizer adagrad_accumulator --lr 0.3 --clip-norm 5 --batch-size 50 --sentence-avg
      --max-epoch 20 --encoder-embed-path {vectors} --decoder-embed-path {vectors} --encoder-freeze-embed
      --decoder-freeze-embed --no-ema-warmup --beam 20 --lenpen 1.75 --no-repeat-ngram-size 0 --max-len-b 50
      --first-finished --copy-unknown --collapse-repeats --valid-bleu-items 0
      --generate-copied-words --swap-rate 0 --hide-rate 0 --no-forced-copy --no-repair --no-rerank
    - --arch lstm_copy_squad_du
  published: {default: 16.29}
  published_rows: 70000

shahidi-split-2:
  protocol: squad
  train: [*shahidi, --arch lstm_copy_squad_zhou]
  published: {default: 17.47}
  published_rows: 80000
