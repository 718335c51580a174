# shellcheck shell=sh
# What take-census.sh and recheck-changed.sh share. They source it from their own folder.

# Exports the NAME=value lines of ./census.env. A value that has no quotes is put in them, so it may hold spaces.
load_settings() {
    [ -f census.env ] || return 0
    # shellcheck disable=SC2016 # The eval below expands $HOME.
    quoted=$(tr -d '\r' <census.env | sed -E '
        s/^[[:space:]]*(export[[:space:]]+)?//
        /^[A-Za-z_][A-Za-z0-9_]*=[^"'\'']/ {
            s/[[:space:]]+(#.*)?$//
            s/["`\\]/\\&/g
            s|^([^=]*)=~/|\1=$HOME/|
            s/=(.*)/="\1"/
        }')
    set -a
    eval "$quoted"
    set +a
}

# Runs a command up to four times. Exit status 3 means that it is incomplete, and that running it again resumes it.
until_complete() {
    attempts=1
    until "$@"; do
        status=$?
        if [ "$status" -ne 3 ] || [ "$attempts" -ge 4 ]; then
            return "$status"
        fi
        attempts=$((attempts + 1))
        sleep "${PAUSE_SECONDS:-1800}"
    done
}
