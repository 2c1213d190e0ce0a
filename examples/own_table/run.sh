#!/usr/bin/env bash
# From one spreadsheet to texts for new rows. Results go to the folder given, or to runs/own_table.
set -euo pipefail
source "$(dirname "$0")/../../scripts/environment.sh"
run=${1:-runs/own_table}

fairseq-train examples/own_table/catalogue.csv --user-dir fairseq_t2t --task table_to_text --ignore-fields id \
    --arch lstm_copy --save-dir "$run"
fairseq-t2t generate "$run/checkpoint_best.pt" examples/own_table/new_rows.csv --output "$run/texts.csv"
head -n 4 "$run/texts.csv"
