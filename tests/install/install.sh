#!/usr/bin/env bash
# Uses an installed tree as a user would, away from the sources.
#
#   install.sh BUILD packages|bundle|wheel|wrapper_cuda
set -euo pipefail
build=$1
here=$(cd "$(dirname "$0")" && pwd)
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
chmod 755 "$folder"
cd "$folder"
unset GPUBENCH_DB
export GPUBENCH_CACHE=$build/test-cache

fail() {
    echo "Failed: $1" >&2
    exit 1
}

skip() {
    echo "Skipped: $1"
    exit 77
}

# It is moved afterwards, since nothing in it may know its prefix.
install_tree() {
    cmake --install "$build" --prefix first >/dev/null
    cmake --install "$build" --prefix first --component peers >/dev/null
    mv first prefix
    export PREFIX=$folder/prefix PATH=$folder/prefix/bin:$PATH
}

completions() {
    COMP_WORDS=(gpubench "$@")
    # shellcheck disable=SC2034
    COMP_CWORD=$#
    _gpubench gpubench "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
    echo "${COMPREPLY[*]}"
}

packages() {
    cpack --config "$build/CPackConfig.cmake" -B made >/dev/null
    dpkg-deb --field made/*.deb Depends | grep -e 'libsqlite3' >/dev/null || fail "the .deb needs no SQLite"
    dpkg-deb --extract made/*.deb deb
    mkdir tar && tar -xzf made/*.tar.gz -C tar --strip-components=1
    diff -r deb/usr tar || fail "the .deb and the tarball differ"
    PATH=$folder/deb/usr/bin:$PATH
    gpubench --version | grep -xe 'gpubench [0-9.]*' >/dev/null || fail "there is no version"

    local as_user=()
    [ "$(id -u)" != 0 ] || as_user=(setpriv --reuid=65534 --regid=65534 --clear-groups)
    mkdir -m 777 empty
    (cd empty && "${as_user[@]}" env -i PATH="$PATH" sh -ec \
        'gpubench run --suite kmeans --size smoke --device cpu --repeat 1 && gpubench report --out report.html')
    grep -q '<svg\|image/svg' empty/report.html || fail "the report has no plot"

    local page=deb/usr/share/man/man1/gpubench.1 command
    [ -z "$(groff -man -ww -z $page 2>&1)" ] || fail "groff objects to the man page"
    # shellcheck source=/dev/null
    . deb/usr/share/bash-completion/completions/gpubench
    [ "$(completions '' | wc -w)" -gt 10 ] || fail "commands are not completed"
    for command in $(completions ''); do
        grep -qx ".B $command" $page || fail "the man page lacks $command"
    done
    [ "$(completions gate --thresh)" = --threshold ] || fail "options are not completed"
    [ "$(completions run --suite km)" = kmeans ] || fail "suites are not completed"
    [ "$(completions run --variant fus)" = fused ] || fail "variants are not completed"
}

bundle() {
    GPUBENCH_BUILD=$build "$here/../../scripts/bundle" first >/dev/null
    mv first bundle
    ! ldd bundle/lib/gpubench | grep '=>' |
        grep -vE '=> .*/bundle/lib/|lib(c|m|dl|rt|pthread|gcc_s|stdc[+][+])[.]so' ||
        fail "the bundle takes those libraries from the host"
    bundle/gpubench run --suite reduce --size smoke --device cpu --check-only >/dev/null
}

# What pip would pack. pip itself would build everything again.
wheel() {
    cmake --install "$build" --prefix first --component wheel >/dev/null
    mv first venv
    ! ldd venv/bin/gpubench venv/lib/gpubench/libgpubench-python.so | grep '=>' |
        grep -vE '=> .*/venv/|lib(c|m|dl|rt|pthread|gcc_s|stdc[+][+])[.]so' ||
        fail "the wheel takes those libraries from the host"
    venv/bin/gpubench run --suite kmeans --size smoke --device cpu --check-only >/dev/null
    /usr/bin/python3 -c 'import numpy' || skip "it runs, but there is no NumPy for a variant"
    printf 'def twice(x):\n    return 2 * x\n' >twice.py
    printf '%s\n' '[kernel twice]' 'arg.x = in float32[99]' 'arg.y = out float32[99]' \
        'reference = twice.py' 'python = twice.py' >twice.ini
    GPUBENCH_PYTHON=/usr/bin/python3 venv/bin/gpubench run --suite twice.ini --device cpu \
        --check-only --format csv | grep -e '"ok"' >/dev/null || fail "a Python variant does not run"
}

wrapper_cuda() {
    command -v nvcc >/dev/null || skip "nvcc is not installed"
    install_tree
    cmake -S prefix/share/doc/gpubench/examples/cuda_sum -B build >/dev/null
    cmake --build build
    gpubench list --variants --plugin build/mine.so | grep -e mine >/dev/null || fail "the wrapper does not load"
    gpubench run --suite ceilings --case '*launch*' --device cuda --check-only >/dev/null ||
        skip "it builds and loads, but there is no GPU to run it on"
    gpubench run --suite reduce --size smoke --device cuda --variant mine --plugin build/mine.so

    local example=prefix/share/doc/gpubench/examples/cuda_sum fault
    nvcc -O2 -arch=native -shared -Xcompiler -fPIC -Iprefix/include -I$example $example/wrapper.c \
        "$here/streams.cu" -o streams.so
    for fault in default own joins waits; do
        STREAM_FAULT=$fault gpubench run --suite $example/sum.ini --set rows=4096 --device cuda \
            --variant mine --plugin streams.so --format csv >$fault.csv || true
    done
    STREAM_FAULT=own gpubench run --suite $example/sum.ini --set rows=4 --set cols=4 --device cuda \
        --variant mine --plugin streams.so --format csv >brief.csv || true
    grep -q 'stayed empty' brief.csv || fail "brief work on another stream went unnoticed"
    grep -q 'another stream' default.csv || fail "work on the default stream went unnoticed"
    grep -q 'another stream' own.csv || fail "work on a stream of its own went unnoticed"
    grep -q '"ok"' joins.csv || fail "a stream that is joined was refused"
    grep -q '"ok"' waits.csv || fail "a launcher that waits was refused"
}

"$2"
