#!/bin/sh
# Takes this month's census in the current folder, and writes its review queue beside it.
# Options and GITHUB_TOKEN come from ./census.env, as NAME=value lines; see docs/monthly.md.
set -eu
if [ -f census.env ]; then
    set -a
    # shellcheck source=/dev/null
    . ./census.env
    set +a
fi
: "${MCP_CENSUS_CONTACT:?set it in census.env, so that operators can reach you}"
export MCP_CENSUS_READ_PACKAGES="${MCP_CENSUS_READ_PACKAGES:-true}"
export MCP_CENSUS_OUT="${MCP_CENSUS_OUT:-census/$(date -u +%Y-%m)}"

# Exit status 3 means that the census is incomplete, and that running it again resumes it.
attempts=1
until mcp-census run; do
    status=$?
    if [ "$status" -ne 3 ] || [ "$attempts" -ge 4 ]; then
        exit "$status"
    fi
    attempts=$((attempts + 1))
    sleep "${PAUSE_SECONDS:-1800}"
done
mcp-census review export "$MCP_CENSUS_OUT" "$MCP_CENSUS_OUT-review.csv"
