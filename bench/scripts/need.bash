# need PROGRAM...: ends the benchmark unless all are installed.
need() {
    local program
    for program in "$@"; do
        command -v "$program" >/dev/null || { echo "${0##*/}: $program is not installed" >&2; exit 1; }
    done
}
