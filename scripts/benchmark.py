"""The figures of docs/performance.md: benchmark.py PATH/TO/shared PATH/TO/mcp-census [--scale N]

Needs what the replica and its baseline need: root, GNU time, and `pip install duckdb aiohttp uvloop pyarrow`.
"""

import argparse
import gzip
import itertools
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import duckdb
import pyarrow


def on_the_replica(shared: Path, options: list[str], command: list[str]) -> dict[str, float]:
    replica = [sys.executable, str(shared / "replica/replica"), *options, "--", *command]
    lines = subprocess.run(replica, stdout=subprocess.PIPE, text=True, check=False).stdout.splitlines()
    print(*(line for line in lines if line.startswith(("FAULT", "replica:"))), sep="\n", flush=True)
    return {name: float(value) for name, value in re.findall(r"(\w+)=([\d.]+)", lines[-1])}


def timed(command: list[str]) -> str:
    measured = ["/usr/bin/time", "-q", "-f", "%e %U %S %M", *command]
    wall, user, system, kib = map(
        float, subprocess.run(measured, capture_output=True, check=False).stderr.splitlines()[-1].split()
    )
    return f"wall_s={wall:.2f} cpu_s={user + system:.2f} peak_mib={kib / 1024:.0f}"


def scan_the_corpus(shared: Path, binary: str, scratch: Path) -> None:
    with gzip.open(shared / "corpus/tools.jsonl.gz") as corpus:
        lists = [json.loads(line)["tools"] for line in corpus]
    paths = [scratch / f"{number}.json" for number in range(len(lists))]
    for path, tools in zip(paths, lists, strict=True):
        path.write_text(json.dumps(tools))
    print(f"scan of {sum(map(len, lists)):,} tools:", timed([binary, "scan", "--format", "json", *map(str, paths)]))


def analyze_distinct_tools(binary: str, census: Path) -> None:
    """Numbers every name and description in the stored replies, so that nothing can be gained from repetition."""
    log, numbers = census / "raw/probes.jsonl.zst", itertools.count()
    with pyarrow.input_stream(log, compression="zstd") as packed:
        records = packed.read().splitlines(keepends=True)
    opening = re.compile(rb'\\"(name|description)\\": ?\\"')
    numbered = (opening.sub(lambda found: b"%sn%d " % (found[0], next(numbers)), record) for record in records)
    log.write_bytes(b"".join(pyarrow.compress(record, "zstd", asbytes=True) for record in numbered))
    usage = timed([binary, "analyze", str(census)])
    query = "SELECT count(DISTINCT (name, description, input_schema)) FROM read_parquet(?)"
    distinct = duckdb.execute(query, [str(census / "tables/tools.parquet")]).fetchall()[0][0]
    print(f"analyze of {distinct:,} distinct tools:", usage)


def main(shared: Path, binary: str, scale: str, scratch: Path) -> int:
    census, size = scratch / "census", ["--scale", scale]
    scan_the_corpus(shared, binary, scratch)
    runs = {
        "baseline": on_the_replica(shared, size, [sys.executable, str(shared / "baseline/census.py"), "run"]),
        "ours": on_the_replica(shared, [*size, "--out", str(census)], [binary, "run"]),
        "ours, --trust": on_the_replica(shared, [*size, "--trust"], [binary, "run"]),
    }
    for name, figures in runs.items():
        print(f"{name}:", *(f"{figure}={value:g}" for figure, value in figures.items()))
    analyze_distinct_tools(binary, census)
    most = {
        "faults": 0,
        "ratio": 1.1,
        "cpu_s": runs["baseline"]["cpu_s"] / 3,
        "peak_mib": 300,
        "requests_per_endpoint": 3.3,
    }
    missed = [name for name, limit in most.items() if runs["ours"][name] > limit]
    missed += [
        f"{name} with --trust"
        for name, limit in (("faults", 0), ("peak_mib", 400))
        if runs["ours, --trust"][name] > limit
    ]
    print("Targets for --scale 1 that were missed:", ", ".join(missed) or "none")
    return int(bool(missed))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("binary")
    parser.add_argument("--scale", default="1")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(main(arguments.shared, arguments.binary, arguments.scale, Path(folder)))
