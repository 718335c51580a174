#!/bin/sh
# Rechecks what has changed since the latest census in the current folder. Options come from ./census.env.
set -eu
if [ -f census.env ]; then
    set -a
    # shellcheck source=/dev/null
    . ./census.env
    set +a
fi
latest=
for manifest in census/*/manifest.json; do
    if grep -qs '"complete": true' "$manifest"; then
        latest=$(dirname "$manifest")
    fi
done
if [ -z "$latest" ]; then
    echo "There is no complete census under census/ yet." >&2
    exit 0
fi

# Exit status 3 means that the recheck is incomplete, and that running it again resumes it.
attempts=1
until mcp-census recheck "$latest" --changed; do
    status=$?
    if [ "$status" -ne 3 ] || [ "$attempts" -ge 4 ]; then
        exit "$status"
    fi
    attempts=$((attempts + 1))
    sleep "${PAUSE_SECONDS:-1800}"
done
