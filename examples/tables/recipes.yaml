# The recipe of the built-in model `tables`, for scripts/run_recipe.py. make_data.py writes its data.

tables:
  protocol: e2e
  train: >-
    --task table_to_text --any-columns --arch pretrained --backbone google/flan-t5-base --lora-rank 8 --dropout 0
    --optimizer adam --lr 0.003 --lr-scheduler polynomial_decay --warmup-updates 20 --total-num-update 940
    --batch-size 8 --max-epoch 1 --swap-rate 0 --ema-decay 0 --valid-bleu-items 0 --beam 2 --steer 0
