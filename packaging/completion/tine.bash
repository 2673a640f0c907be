# shellcheck shell=bash
_tine() {
    local line=${COMP_LINE:0:COMP_POINT} words offer
    read -ra words <<<"$line"
    if [[ $line == *[[:space:]] ]]; then
        words+=("")
    fi
    words=("${words[@]:1}")
    # bash replaces only what follows the last = or :, which is its $2.
    local kept=$((${#words[-1]} - ${#2}))
    COMPREPLY=()
    while IFS=$'\t' read -r offer _; do
        COMPREPLY+=("${offer:kept}")
    done < <("$1" shell-words "${words[@]/#/-word=:}" 2>/dev/null)
    if [[ ${COMPREPLY[0]:-} == *= ]]; then
        compopt -o nospace
    fi
}
complete -o default -F _tine tine
