#!/usr/bin/env bash
# Train the example plugin's architecture on the demo's data, and write its report to the folder given, or runs/conv_copy.
set -euo pipefail
source "$(dirname "$0")/../../scripts/environment.sh"
run=${1:-runs/conv_copy}
plugin=examples/new_architecture/my_plugin

fairseq-train examples/demo --user-dir $plugin --task e2e_nlg --arch conv_copy \
    --max-epoch 8 --validate-interval 8 --save-interval 8 --save-dir "$run"
fairseq-t2t generate "$run/checkpoint_best.pt" examples/demo/new.csv --user-dir $plugin
fairseq-t2t explain "$run/checkpoint_best.pt" examples/demo/test.csv --user-dir $plugin --output "$run/report.html"
