#!/usr/bin/env bash
# Rebuild the built-in model `tables`, as runs/tables.safetensors.
set -euo pipefail
source "$(dirname "$0")/../../scripts/environment.sh"

python scripts/download.py rel2text e2e-cleaned viggo rnnlg --to data
python examples/tables/make_data.py data data/mixture
python scripts/run_recipe.py examples/tables tables data/mixture --seeds 1 --train-only
fairseq-t2t export runs/mixture/tables/seed1/checkpoint_last.pt runs/tables.safetensors --half
