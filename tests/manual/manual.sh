#!/usr/bin/env bash
# Holds the manual to what it shows. The tutorial needs an installed tree: see tests/install.
#
#   manual.sh BUILD readme|links|figures
set -euo pipefail
build=$1
root=$(cd "$(dirname "$0")/../.." && pwd)

fail() {
    echo "Failed: $1" >&2
    exit 1
}

# The README's own commands. Building and testing are what is under way, so those scripts do nothing
# here, and the program is given small sizes on one device. This machine's times decide nothing.
readme() {
    folder=$(mktemp -d)
    trap 'rm -rf "$folder"' EXIT
    cd "$folder"
    export GPUBENCH_CACHE=$build/test-cache
    # Debian's NumPy is for the system's interpreter.
    python3 -c 'import numpy' 2>/dev/null || export GPUBENCH_PYTHON=${GPUBENCH_PYTHON:-/usr/bin/python3}
    mkdir scripts build old
    cp "$root/scripts/quickstart" scripts/
    cp -r "$root/examples" .
    ln -s /bin/true scripts/build
    ln -s /bin/true scripts/test
    cat >build/gpubench <<SMALL
#!/bin/sh
case \$* in
*--side*) ;;
*mine/*) set -- "\$@" --set n=32 --set TS=8 --repeat 1 --no-flush ;;
*before*) set -- "\$@" --processes 2 --max-processes 2 --budget 0.1 --expect any-speed ;;
"run "*) set -- "\$@" --size smoke --device cpu --repeat 1 ;;
gate*) set -- "\$@" --size smoke --case '*/d=4/*' --variant fused --processes 3 --budget 1 --expect any-speed ;;
esac
exec '$build/gpubench' "\$@"
SMALL
    chmod +x build/gpubench
    echo 'slower: *' >any-speed
    ln -s "$build/gpubench" old/
    seq 100 | awk 'BEGIN { print "x,y" } { print $1 % 7 "," $1 / 4 }' >points.csv
    # shellcheck disable=SC2016
    sed -n '/^```sh$/,/^```$/{/^```/!p}' "$root/README.md" >steps.sh
    env -u GPUBENCH_BUILD -u GPUBENCH_DB bash -ex steps.sh
    grep -q '<svg\|image/svg' results/report.html || fail "the quick start's report has no plot"
    [ -n "$(find plots -name '*.svg')" ] || fail "there is no plot"
    build/gpubench runs | grep -e ' candidate ' >/dev/null || fail "there was no gate"
}

# Every link within the manual leads to a file, and to a heading where it names one.
links() {
    local page link file count=0
    for page in "$root"/README.md "$root"/docs/*.md; do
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
    [ $count -gt 100 ] || fail "only $count links were found"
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

"$2"
