#!/usr/bin/env bash
# Try the README's two install commands. The pip one installs for real, into a scratch environment that borrows the
# large dependencies from .venv, and then generates from outside the checkout and uninstalls. The uv one only resolves.
set -euo pipefail
source "$(dirname "$0")/environment.sh"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
packages() { "$1" -c 'import sysconfig; print(sysconfig.get_path("purelib"))'; }

python -m venv "$scratch/env"
"$scratch/env/bin/python" -m pip install --quiet --upgrade pip uv
packages python >"$(packages "$scratch/env/bin/python")/borrowed.pth"
"$scratch/env/bin/python" -m pip install --quiet -r requirements.txt
"$scratch/env/bin/uv" pip install --quiet --dry-run -r requirements.txt

root=$PWD
cd "$scratch"
env/bin/fairseq-t2t explain "$root/examples/e2e/model.safetensors" "$root/examples/demo/new.csv" --output report.html
grep -q Ruskolwick report.html
env/bin/python -m pip uninstall --quiet --yes fairseq-t2t
[ -z "$(find env -iname '*fairseq?t2t*')" ] || { echo "error: uninstalling left files behind" >&2; exit 1; }
echo "Both install commands work."
