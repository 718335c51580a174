#!/usr/bin/env bash
# Takes a census of the replica under each fault, and lets the replica judge it. Needs root and nftables.
#   scripts/faults.sh PATH/TO/replica PATH/TO/mcp-census [FAULT...]
set -euo pipefail

fail() { echo "faults.sh: $1" >&2; exit 9; }

# Killed at ever later moments, and then in the analysis and the report of the finished census.
kills() {
    local killed=0 seconds
    for seconds in 0.05 0.3 0.7 1.1 1.6 2.3 2.9 3.7 4.3 5.1; do
        timeout --foreground -s KILL "$seconds" "$binary" run >/dev/null 2>&1 || killed=$((killed + 1))
    done
    "$binary" run >/dev/null
    for seconds in $(seq 0.2 0.15 3); do
        timeout --foreground -s KILL "$seconds" "$binary" run >/dev/null 2>&1 || killed=$((killed + 1))
    done
    echo "killed $killed times"
    "$binary" run
}

# Killed again and again while it downloads and reads the packages.
package_kills() {
    local killed=0 seconds
    MCP_CENSUS_READ_PACKAGES=false "$binary" run >/dev/null
    for seconds in $(seq 0.3 0.2 2.1); do
        timeout --foreground -s KILL "$seconds" "$binary" run >/dev/null 2>&1 || killed=$((killed + 1))
    done
    [ -s "$MCP_CENSUS_OUT/raw/packages.jsonl.zst" ] || fail "no kill came while packages were being read"
    echo "killed $killed times"
    "$binary" run
}

interrupt() {
    local status=0
    timeout --foreground --preserve-status -s INT 5 "$binary" run || status=$?
    [ "$status" = 3 ] || fail "Ctrl-C gave exit status $status"
    "$binary" run
}

descriptors() {
    ulimit -n 256
    "$binary" run
}

# The disk fills up twice while collecting, and again while writing the tables and the report.
disk() {
    mkdir -p "$MCP_CENSUS_OUT"
    mount -t tmpfs tmpfs "$MCP_CENSUS_OUT"
    runs_out_at 2048
    runs_out_at 5120
    resize 65536
    "$binary" crawl && "$binary" evidence
    runs_out_at $(($(du -sk "$MCP_CENSUS_OUT" | cut -f1) + 512))
    resize 65536
    "$binary" analyze "$MCP_CENSUS_OUT"
    runs_out_at $(($(du -sk "$MCP_CENSUS_OUT" | cut -f1) + 256)) report "$MCP_CENSUS_OUT"
    resize 65536
    "$binary" run
    # The replica removes its folder at the end, which a mount would prevent.
    cp -a "$MCP_CENSUS_OUT" "$MCP_CENSUS_OUT.kept"
    umount "$MCP_CENSUS_OUT"
    mv -T "$MCP_CENSUS_OUT.kept" "$MCP_CENSUS_OUT"
}
resize() { mount -o "remount,size=$1k" "$MCP_CENSUS_OUT"; }
runs_out_at() {
    local status=0 message
    resize "$1"
    shift
    message=$("$binary" "${@:-run}" 2>&1) || status=$?
    [ "$status" = 3 ] || fail "a full disk gave $status: $message"
    grep -m1 "No space left" <<<"$message" || fail "the message does not name the full disk: $message"
}

# Drops the packets that match for a minute, in the replica's own sealed network.
outage() {
    (
        sleep 8
        nft -f - <<<"table inet outage { chain out { type filter hook input priority 0; $1 drop; }; }"
        sleep 60
        nft delete table inet outage
    ) &
    local dropping=$!
    "$binary" run
    wait "$dropping" || fail "the packets could not be dropped"
}
network() { outage ""; }
resolver() { outage "udp dport 53"; }

if [ "${1:-}" = --inside ]; then
    binary=$2
    [ "$(ip -o link show up | wc -l)" = 1 ] || fail "this part runs only inside the replica"
    "$3"
    exit
fi

replica=$1 binary=$(realpath "$2")
shift 2
[ $# -gt 0 ] || set -- kills package_kills interrupt descriptors disk network resolver
for fault in "$@"; do
    echo "== $fault"
    options=(--scale 0.1 --trust --read-packages)
    [ "$fault" = kills ] && options=(--scale 0.3 --trust --read-packages)
    [ "$fault" = descriptors ] || options+=(--interrupted)
    "${PYTHON:-python3}" "$replica" "${options[@]}" -- bash "$0" --inside "$binary" "$fault"
done
