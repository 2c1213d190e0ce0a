# Recipes for scripts/run_recipe.py. `published` is the paper's test BLEU for each search.

best:
  protocol: e2e
  train: --task e2e_nlg --arch lstm_copy --optimizer adam --lr 0.002 --batch-size 64 --max-epoch 10

# Chen (2018), with each of our own additions turned off. The length of training and the loss's averaging are our choices.
chen-non-abstract:
  protocol: e2e
  train: &chen >-
    --task e2e_nlg --arch lstm_copy_e2e --optimizer sgd --lr 0.5 --batch-size 100
    --xavier-init --clip-norm 0 --clip-value 1 --min-count 6 --max-len-b 40 --beam 1 --lenpen 0
    --max-update 16000 --validate-interval-updates 2000 --save-interval-updates 2000 --validate-interval 1000
    --save-interval 1000 --best-checkpoint-metric bleu --halve-lr-after 6 --ema-decay 0
    --generate-copied-words --swap-rate 0 --hide-rate 0 --no-forced-copy --no-repair --no-rerank
    --no-blanks --no-respelling
  searches: &searches
    greedy: {beam: 1}
    beam 8: {beam: 8}
  published: {beam 8: 58.59}

chen-abstract:
  protocol: e2e
  train: [*chen, "--placeholder-fields name,near"]
  searches: *searches
  published: {greedy: 66.35, beam 8: 58.54}

transformer:
  protocol: e2e
  train: >-
    --task e2e_nlg --arch transformer_copy --optimizer adam --adam-betas 0.9,0.98 --lr 0.002 --batch-size 64
    --lr-scheduler inverse_sqrt --warmup-updates 500 --max-epoch 6 --valid-bleu-items 0
