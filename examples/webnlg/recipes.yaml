# Recipes for scripts/run_recipe.py.

best:
  protocol: webnlg
  train: >-
    --task table_to_text --arch lstm_copy --optimizer adam --lr 0.002 --batch-size 64 --dropout 0.3 --max-epoch 12
    --valid-bleu-items 0
