#!/bin/sh
# Takes this month's census in the current folder, and writes its review queue beside it. With --resume, it only
# finishes a census that was interrupted. Options and GITHUB_TOKEN come from ./census.env; see docs/install.md.
set -eu
# shellcheck source=scripts/monthly/census-common.sh
. "$(dirname "$0")/census-common.sh"
load_settings
: "${MCP_CENSUS_CONTACT:?set it in census.env, so that operators can reach you}"
export MCP_CENSUS_READ_PACKAGES="${MCP_CENSUS_READ_PACKAGES:-true}"
export MCP_CENSUS_CHECK_OWNERSHIP="${MCP_CENSUS_CHECK_OWNERSHIP:-true}"
export MCP_CENSUS_OUT="${MCP_CENSUS_OUT:-census/$(date -u +%Y-%m)}"

# This file names the census that is under way. After a week, resuming would mix two dates in one census.
if [ "${1:-}" = --resume ]; then
    [ -n "$(find . -maxdepth 1 -name census.pending -mtime -7)" ] || exit 0
    MCP_CENSUS_OUT=$(cat census.pending)
else
    printf '%s\n' "$MCP_CENSUS_OUT" >census.pending
fi

# The endpoints cannot be asked later about this month, so a failed check costs only the evidence.
checked=0
until_complete mcp-census run --dry-run --check-services || checked=$?
if [ "$checked" -eq 3 ]; then
    echo "A service failed its check, so the census is taken without them. Run this again once it passes." >&2
    export MCP_CENSUS_SKIP_EVIDENCE=true MCP_CENSUS_READ_PACKAGES=false MCP_CENSUS_CHECK_OWNERSHIP=false
elif [ "$checked" -ne 0 ]; then
    exit "$checked"
fi

until_complete mcp-census run
rm -f census.pending
mcp-census review export "$MCP_CENSUS_OUT" "$MCP_CENSUS_OUT-sample.csv" --sample
mcp-census review export "$MCP_CENSUS_OUT" "$MCP_CENSUS_OUT-review.csv"
exit "$checked"
