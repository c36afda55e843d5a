#!/usr/bin/env bash
# The paper's tables, on the corpora that are free to have. Results go to build/, and a run that
# was stopped resumes. Usage: benchmarks/paper_tables.sh gum|quick|ted|gcdt
set -euo pipefail

data=${SKLEARN_DISCOURSE_DATA:-$(dirname "$0")/../../shared/data}
name=${1:?name one of gum, quick, ted, gcdt}
gum=("$data/gum" --split train --dev-split dev --test-split test)

case $name in
    gum) options=("${gum[@]}" --table 2 --table 3 --table depth --table hinge
                  --vectors 300=hf:sentence-transformers/all-MiniLM-L6-v2) ;;
    quick) options=("${gum[@]}" --table 3 --quick) ;;
    ted) options=("$data/ted_zh" --scheme top --table 5) ;;
    gcdt) options=("$data/gcdt" --split train --table 5) ;;
    *) echo "Unknown study: $name" >&2; exit 2 ;;
esac
sklearn-discourse study "${options[@]}" --jobs 2 --out "build/$name"
