#!/usr/bin/env bash
# Does the main job with an installed Edda, away from the checkout. Fetches 650 MB of models.
# Usage: smoke.sh EDDA [COMMAND THAT OPENS THE APP...]
set -euo pipefail
edda=$1
shift
cd "$(mktemp -d)"

"$edda" --version
"$edda" models get deberta-v3-base smollm2-135m
"$edda" doctor --llm smollm2-135m
printf 'comment\nThe night bus is wonderful. Keep it.\nThe night bus is a waste of money.\n' > in.csv
"$edda" analyze in.csv --target "night bus" --explain --llm smollm2-135m --project smoke.edda -o out.csv
grep -q 'Keep it.,night bus,favor,.*If (' out.csv
grep -q 'money.,night bus,against,' out.csv

if [ $# -gt 0 ]; then
  "$@" smoke.edda &
  sleep 15
  # This fails if the app has ended by itself.
  kill $!
fi
echo "The smoke test passed."
