#!/bin/sh
# Rechecks what has changed since the latest census in the current folder. Options come from ./census.env.
set -eu
# shellcheck source=scripts/monthly/census-common.sh
. "$(dirname "$0")/census-common.sh"
load_settings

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

until_complete mcp-census recheck "$latest" --changed
