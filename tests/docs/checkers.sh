#!/bin/bash
# The checks of the docs' code fail on a page that is wrong. Argument: the project's folder.
set -euo pipefail
cd "$1"
page=$(mktemp)
trap 'rm "$page"' EXIT

# expect STATUS OUTPUT CHECKER LANGUAGE LINE...
expect() {
    local said status=0
    printf '%s\n' "\`\`\`$4" "${@:5}" "\`\`\`" >"$page"
    said=$("tests/docs/$3" . "$page" 2>&1) || status=$?
    [[ $status == "$1" && $said == *"$2"* ]] || { echo "${*:3} gave $status: $said" && exit 1; }
}

expect 0 ':1: ran' blocks.sh sh "test 1 \\" '= 1'
expect 1 ':1: failed' blocks.sh sh false true
expect 0 'not run, since it needs a GPU' blocks.sh sh 'false --device hip:0' true
expect 1 'no shell block' blocks.sh text true
expect 0 '' excerpts.sh c 'tilepool_job_destroy(job);'
expect 1 'no program has: tilepool_free(job);' excerpts.sh c 'tilepool_free(job);'
