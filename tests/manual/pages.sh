#!/usr/bin/env bash
# Runs every command of one page of the manual, in order, in a terminal of 80 columns. A block that
# starts with a file's name in a comment is saved as that file. stand-ins/ keeps the work small.
#
#   pages.sh BUILD PAGE.md
#
# before_PAGE makes what the page takes for granted, and after_PAGE checks what it promises.
set -euo pipefail
export BUILD=$1 LC_ALL=C.UTF-8
page=$2
here=$(cd "$(dirname "$0")" && pwd)
root=$here/../..
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
mkdir "$folder/work" && cd "$folder/work"
unset GPUBENCH_DB GPUBENCH_BUILD
export GPUBENCH_CACHE=$BUILD/test-cache PATH=$here/stand-ins:$PATH
export SKIPPED=$folder/skipped ANY_SPEED=$folder/any-speed
echo 'slower: *' >"$ANY_SPEED"

fail() {
    echo "Failed: $1" >&2
    exit 1
}

skip() {
    echo "Skipped: $1"
    exit 77
}

needs_pocl() {
    gpubench devices | grep -e PoCL >/dev/null || skip "PoCL is not installed"
}

printed() {
    grep -qe "$1" "$folder/screen" || fail "nothing printed \"$1\""
}

# Building and testing are what is under way, so those scripts do nothing here.
before_README() {
    needs_pocl
    mkdir scripts build
    cp "$root/scripts/quickstart" scripts/
    ln -s /bin/true scripts/build
    ln -s /bin/true scripts/test
    ln -s "$here/stand-ins/gpubench" build/
}

after_README() {
    grep -q '<svg\|image/svg' results/report.html || fail "the report has no plot"
    find results/plots -name '*.svg' | wc -l | grep -qx '[1-9]' || fail "the plots are no handful"
    grep -q fma saxpy/saxpy.cl || fail "the kernel was not changed"
    printed 'kernel source'
    printed '^passed'
}

before_kernels() {
    needs_pocl
    # Debian's NumPy is for the system's interpreter.
    python3 -c 'import numpy' 2>/dev/null || export GPUBENCH_PYTHON=${GPUBENCH_PYTHON:-/usr/bin/python3}
    cp -r "$root/examples" .
}

after_kernels() {
    local file tile
    for file in mine/results/plots/*.{time.svg,speedup.gp} mine/table.tex "$folder/screen"; do
        for tile in 8 32; do
            grep -q "TS=$tile" "$file" || fail "$file does not name TS=$tile"
        done
    done
    grep -q 'GFLOP/s' mine/results/plots/*.heatmap.svg || fail "the heat map has no unit"
}

# Of six commits after v1.0, the third does not build and the fifth is 30% slower.
before_gating() {
    mkdir ci
    cp "$root/examples/ci/gate" ci
    echo 'void twice(const int *x, int *y) { *y = 2 * *x; }' >twice.c
    echo '__global__ void twice(const int *x, int *y) { *y = 2 * *x; }' >twice.cu
    printf '%s\n' '[kernel twice]' 'arg.x = in int32[1]' 'arg.y = out int32[1]' \
        'reference = twice.c' 'source = twice.c, twice.cu' 'block = 1' 'grid = 1' >bench.ini
    cat >bench <<'BENCH'
#!/bin/sh
echo '{"context": {"date": "'$1'"}, "benchmarks": [{"name": "a", "real_time": 1, "time_unit": "us"}]}' >"${1#*=}"
BENCH
    chmod +x bench
    git init -q
    local time
    for time in 1000 1000 1001 broken 1002 1300 1301; do
        echo $time >cost
        git add .
        git -c user.name=test -c user.email=test@example.invalid commit -q --allow-empty -m $time
    done
    git tag v1.0 HEAD~6
    git update-ref refs/remotes/origin/main HEAD~
    export GATE_BUILD='grep -v broken cost >built'
}

after_gating() {
    printed "$(git rev-parse HEAD~) is the first bad commit"
    grep -qse compile-only "$SKIPPED" || printed 'twice: the same machine code'
}

before_devices() {
    mkdir build
    ln -s "$BUILD/peers" build/
}

after_devices() {
    gpubench show 1 | grep -e '% memory' >/dev/null || fail "no result has a share of a ceiling"
    printed gpu03
}

after_reproducing() {
    printed identical
    tar -tzf run.tar.gz | grep -e replay.sh >/dev/null || fail "the artifact has no script"
}

before_input() {
    seq 100 | awk 'BEGIN { print "x,y,class" } { print $1 % 7 "," $1 / 4 ",1" }' >points.csv
}

# The tree is moved, since nothing in it may know its prefix.
before_plugins() {
    needs_pocl
    cmake --install "$BUILD" --prefix ../first >/dev/null
    mv ../first ../prefix
    export PREFIX=$folder/prefix
}

after_plugins() {
    [ "$(wc -l <saxpy.c)" -lt 100 ] || fail "the example has grown"
    printed '^passed'
    sed -i 's/xy\[n + i\]);\\n"/xy[i]);\\n"/' saxpy.c
    cmake --build build >/dev/null
    ! ctest --test-dir build >/dev/null 2>&1 || fail "CTest passes a wrong kernel"
}

awk '/^```/ { if (file) print "END_OF_FILE"; file = ""; kind = substr($0, 4); start = NR; next }
     kind && kind != "sh" && NR == start + 1 && /^(#|\/\/) [a-z_]+\.[a-z]+$/ {
         file = $2; print "cat >" file " <<\\END_OF_FILE" }
     kind == "sh" || file' "$page" >"$folder/steps"

name=$(basename "$page" .md)
[ "$(type -t "before_$name")" != function ] || "before_$name"
script -qec "stty cols 80 && bash -ex '$folder/steps' 2>'$folder/log'" /dev/null </dev/null |
    tr -d '\r' >"$folder/screen" || {
    cat "$folder/screen" "$folder/log"
    fail "a command of $name.md did"
}
[ ! -e "$SKIPPED" ] || sed 's/^/Skipped: /' "$SKIPPED"
! sed 's/^bisect found first bad commit//' "$folder/screen" | grep -E '^.{81}' | grep -E '\S  +\S.*\S  +\S' ||
    fail "those rows are wider than the terminal"
[ "$(type -t "after_$name")" != function ] || "after_$name"
