#!/usr/bin/env bash
# The work of action.yml: downloads a released mcp-census, checks it against the release's checksums, and runs `scan`.
set -euo pipefail

case "$RUNNER_OS-$RUNNER_ARCH" in
Linux-X64) archive=mcp-census-x86_64-unknown-linux-gnu.tar.gz ;;
Linux-ARM64) archive=mcp-census-aarch64-unknown-linux-gnu.tar.gz ;;
macOS-X64) archive=mcp-census-x86_64-apple-darwin.tar.gz ;;
macOS-ARM64) archive=mcp-census-aarch64-apple-darwin.tar.gz ;;
Windows-X64) archive=mcp-census-x86_64-pc-windows-msvc.zip ;;
*)
    echo "No mcp-census is released for $RUNNER_OS on $RUNNER_ARCH." >&2
    exit 2
    ;;
esac

# With no tag, gh takes the latest release.
tag=$VERSION
if [[ -z $tag && $ACTION_REF =~ ^v[0-9]+\.[0-9]+\.[0-9]+ ]]; then
    tag=$ACTION_REF
fi

folder=$(mktemp -d "$RUNNER_TEMP/mcp-census.XXXXXX")
gh release download ${tag:+"$tag"} --repo "$RELEASES" --pattern "$archive" --pattern SHA256SUMS --dir "$folder"
(
    cd "$folder"
    grep -F "  $archive" SHA256SUMS >expected
    if [[ $RUNNER_OS == macOS ]]; then shasum -a 256 -c expected; else sha256sum -c expected; fi
    if [[ $archive == *.zip ]]; then unzip -q "$archive"; else tar -xzf "$archive"; fi
)

# `scan` names files relative to the current folder, and code scanning expects them relative to the checkout.
cd "$GITHUB_WORKSPACE"
status=0
"$folder/mcp-census" scan --format sarif --fail-on "$FAIL_ON" ${BASELINE:+--baseline "$BASELINE"} \
    -- "$SCAN_PATH" >"$folder/scan.sarif" || status=$?

# A scan that failed is not handed on, since code scanning would close the alerts that it lacks.
if ((status <= 1)); then
    echo "sarif=$folder/scan.sarif" >>"$GITHUB_OUTPUT"
fi
exit "$status"
