#!/usr/bin/env bash
# From one spreadsheet to texts for new rows. Results go to the folder given, or to runs/own_table.
set -euo pipefail
source "$(dirname "$0")/../../scripts/environment.sh"
run=${1:-runs/own_table}

mkdir -p "$run"
fairseq-t2t train examples/own_table/catalogue.csv --output "$run/model.safetensors"
fairseq-t2t generate "$run/model.safetensors" examples/own_table/new_rows.csv --output "$run/texts.csv"
head -n 4 "$run/texts.csv"
