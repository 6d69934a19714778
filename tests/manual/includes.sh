#!/usr/bin/env bash
# Holds the includes between the folders of src to the table in docs/architecture.md.
# shellcheck disable=SC2016
set -euo pipefail
cd "$(dirname "$0")/../../src"
faults=0

fault() {
    echo "$1" >&2
    faults=$((faults + 1))
}

declare -A allowed
while IFS='|' read -r folder named; do
    allowed[$folder]=" $folder "
    [ "$folder" = include ] || allowed[$folder]+="base "
    for other in $(grep -oP '`\K\w+(?=`)' <<<"$named" || true); do
        [ -v "allowed[$other]" ] || fault "the row of $folder names $other, which is not before it"
        allowed[$folder]+="$other "
    done
done < <(sed -n 's/^| `src\/\([a-z_]*\)` |.*|\(.*\)|$/\1|\2/p' ../docs/architecture.md)

for folder in */; do
    [ -v "allowed[${folder%/}]" ] || fault "src/$folder has no row"
done

count=0
while IFS=: read -r file other; do
    [ -d "$other" ] || continue
    [[ ${allowed[${file%%/*}]-} == *" $other "* ]] || fault "src/$file may not include from $other"
    count=$((count + 1))
done < <(grep -roP '^\s*#\s*include\s*["<]\K[^/">]+(?=/)' -- *)
[ $count -gt 500 ] || fault "only $count includes were found"
[ $faults = 0 ]
