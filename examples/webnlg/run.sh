#!/usr/bin/env bash
# From download to score: `run.sh [RECIPE] [run_recipe.py's options]`. The recipes are in recipes.yaml.
set -euo pipefail
source "$(dirname "$0")/../../scripts/environment.sh"

python scripts/download.py webnlg --to data
python scripts/run_recipe.py examples/webnlg "${1:-best}" data/webnlg "${@:2}"
