#!/usr/bin/env bash
# Describe restaurants with the built-in E2E model; then train a model on a small model-written sample and use that.
set -euo pipefail
source "$(dirname "$0")/environment.sh"
run=$(mktemp -d)
trap 'rm -rf "$run"' EXIT

describe() {
    fairseq-t2t generate "$1" examples/demo/new.csv >"$run/texts"
    tail -n +2 examples/demo/new.csv | tr -d '"\r' | paste -d '\n' - "$run/texts" | sed 'n; s/^/  -> /'
}

echo "== The built-in E2E model, on rows that it has not seen"
describe e2e

echo
echo "== Training on the 900 rows of examples/demo"
fairseq-train examples/demo --user-dir fairseq_t2t --task e2e_nlg --arch lstm_copy \
    --max-epoch 12 --validate-interval 4 --save-interval 4 \
    --save-dir "$run" 2>&1 | tee "$run/log" | sed -n 's/.*progress | \(update .*\)/\1/p' || { cat "$run/log"; exit 1; }

echo
echo "== That model, on the same unseen rows"
describe "$run/checkpoint_best.pt"
