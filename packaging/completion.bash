# shellcheck shell=bash
# It asks the program, so it knows whatever that does. What it leaves open completes as a file.

_gpubench_column() {
    "$1" "${@:3}" --format csv 2>/dev/null | tail -n +2 | cut -d, -f"$2" | tr -d '"' | sort -u
}

_gpubench() {
    local program=$1 word=$2 previous=$3 commands command='' choices='' each
    commands=$("$program" --help | sed -n '/^Commands/,/^$/s/^  \([a-z]*\) .*/\1/p')
    for each in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        if [ -z "$command" ] && grep -qxF -- "$each" <<<"$commands"; then
            command=$each
        fi
    done
    case $previous in
    --suite) choices="all $(_gpubench_column "$program" 1 list)" ;;
    --variant | --against) choices=$(_gpubench_column "$program" 2 list --variants) ;;
    --device) choices='all reference cpu opencl cuda' ;;
    --size) choices='smoke default full' ;;
    *)
        if [[ $word == -* ]]; then
            choices=$("$program" ${command:+"$command"} --help | sed -n 's/^ *\(-h, \)\{0,1\}\(--[a-z-]*\).*/\2/p')
        elif [ -z "$command" ] && [[ $previous != -* ]]; then
            choices=$commands
        fi
        ;;
    esac
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _gpubench gpubench
