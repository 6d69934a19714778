#!/usr/bin/env bash
# Holds the manual's text together. pages.sh runs its commands.
#
#   manual.sh links|figures|blocks
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)

fail() {
    echo "Failed: $1" >&2
    exit 1
}

# A command in a block of another kind than sh would never be run.
blocks() {
    local page
    for page in "$root"/README.md "$root"/docs/*.md; do
        [[ $page == */performance.md ]] ||
            awk '/^```/ { inside = !inside; kind = $0 }
                 inside && kind != "```sh" && /^(```$|gpubench |scripts\/)/ { exit 1 }' "$page" ||
            fail "${page##*/} has a block with no language, or a command outside an sh block"
    done
}

# Every link within the manual leads to a file, and to a heading where it names one. The pages that
# the source mentions exist, and so do the sources that the pages mention.
links() {
    local page link file count=0
    for page in "$root"/*.md "$root"/docs/*.md; do
        while read -r link; do
            file=$(dirname "$page")/${link%%#*}
            [[ $link != \#* ]] || file=$page
            [ -e "$file" ] || fail "${page##*/} links to $link, which is not there"
            [[ $link != *\#* ]] || sed -n 's/^#\+ //p' "$file" | tr 'A-Z ' 'a-z-' |
                LC_ALL=C tr -cd 'a-z0-9_\n-' | grep -xe "${link#*#}" >/dev/null ||
                fail "${page##*/} links to $link, which is no heading"
            count=$((count + 1))
        done < <(grep -oP '\]\(\K(?!https?:)[^)]+' "$page")
    done
    [ $count -gt 50 ] || fail "only $count links were found"
    cd "$root"
    for file in $(grep -rIohP 'docs/\w+\.md' src kernels reference scripts suites examples) \
        $(grep -ohP '`\K(src|reference|kernels)/[a-z0-9_/]+\.\w+' README.md docs/*.md); do
        [ -e "$file" ] || fail "$file is mentioned, but is not there"
    done
}

# The README repeats times from the page of figures.
figures() {
    local figure count=0
    while read -r figure; do
        grep -qwF -e "$figure" "$root/docs/performance.md" || fail "the README's $figure ms is outdated"
        count=$((count + 1))
    done < <(grep -oP '[0-9.]+(?= ms| in f16)' "$root/README.md")
    [ $count -gt 5 ] || fail "only $count figures were found"
}

"$1"
