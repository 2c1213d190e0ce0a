# The recipe of the built-in model `questions`, for scripts/run_recipe.py. Its data is from make_data.py.

questions:
  protocol: squad
  train: >-
    --task question_gen --arch pretrained --backbone google/flan-t5-base --lora-rank 8 --dropout 0 --passage linked
    --max-source-words 200 --swap-rate 0 --optimizer adam --lr 0.002 --warmup-updates 20 --batch-size 16 --max-epoch 1
    --valid-bleu-items 0 --search-beam 4 --search-max-len-b 48 --steer 0
