#!/usr/bin/env bash
# Lint, check types and run the tests. Arguments go to pytest. Tests on the public corpora need T2T_DATA.
set -euo pipefail
[ -z "${T2T_DATA:-}" ] || T2T_DATA=$(cd "$T2T_DATA" && pwd)
EXTRAS=test,meteor source "$(dirname "$0")/environment.sh"

ruff check .
ruff format --check --quiet .
lint-imports --no-cache
mypy
python -m compileall -q fairseq_t2t  # The tests start many commands, and Python may have been told to cache nothing.
OMP_NUM_THREADS=1 pytest --numprocesses 2 --dist loadfile "$@"
