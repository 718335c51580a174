"""The figures of docs/performance.md: benchmark.py PATH/TO/shared PATH/TO/mcp-census [--scale N] [--old PATH/TO/old-mcp-census]

Needs what the replica and its baseline need: root, GNU time, and `pip install duckdb aiohttp uvloop pyarrow`.
"""

import argparse
import csv
import gzip
import itertools
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import duckdb

MOST_MIB = 256
MONTHS, RECHECKS_A_MONTH, SERVERS_A_RECHECK = 12, 4, 500
MOST_GROWTH_OF_PUBLISH = 1.5
MOST_RATIO, MOST_SHARE_OF_BASELINE_CPU = 1.2, 0.5
SERVERS, VERSIONS_A_SERVER = 40_000, 5
MOST_SHARE_OF_OLD_TIME = {"first publish and site": 0.60, "one verdict, publish and site": 0.25}
CHECKED_ENTRIES, MOST_CHECK_SECONDS, MOST_CHECK_MIB = 50, 2, 100


class Cost(NamedTuple):
    wall_s: float
    peak_mib: float


def on_the_replica(shared: Path, options: list[str], command: list[str]) -> dict[str, float]:
    replica = [sys.executable, str(shared / "replica/replica"), *options, "--", *command]
    lines = subprocess.run(replica, stdout=subprocess.PIPE, text=True, check=False).stdout.splitlines()
    # The replica takes each server that a partial run leaves out for a fault.
    shown = ("replica:",) if any(word.startswith("--limit") for word in command) else ("FAULT", "replica:")
    print(*(line for line in lines if line.startswith(shown)), sep="\n", flush=True)
    if not lines or not lines[-1].startswith("faults="):
        sys.exit("\n".join([f"{' '.join(command)} gave no figures:", *lines]))
    return {name: float(value) for name, value in re.findall(r"(\w+)=([\d.]+)", lines[-1])}


def timed(name: str, command: list[str], good_statuses: tuple[int, ...] = (0,)) -> Cost:
    """Prints what the command took."""
    done = subprocess.run(["/usr/bin/time", "-q", "-f", "%e %U %S %M", *command], capture_output=True, check=False)
    if done.returncode not in good_statuses:
        sys.exit(f"{name} exited with {done.returncode}:\n{done.stderr.decode()}")
    wall, user, system, kib = map(float, done.stderr.splitlines()[-1].split())
    print(f"{name}: wall_s={wall:.2f} cpu_s={user + system:.2f} peak_mib={kib / 1024:.0f}", flush=True)
    return Cost(wall, kib / 1024)


def scan_the_corpus(shared: Path, binary: str, scratch: Path) -> None:
    with gzip.open(shared / "corpus/tools.jsonl.gz") as corpus:
        lists = [json.loads(line)["tools"] for line in corpus]
    paths = [scratch / f"{number}.json" for number in range(len(lists))]
    for path, tools in zip(paths, lists, strict=True):
        path.write_text(json.dumps(tools))
    timed(f"scan of {sum(map(len, lists)):,} tools", [binary, "scan", "--format", "json", *map(str, paths)], (0, 1))


def second_month(binary: str, earlier: Path, later: Path, scratch: Path) -> dict[str, float]:
    """The peak memory of each offline command, with an earlier census beside this one."""
    server = duckdb.execute("SELECT min(name) FROM read_parquet(?)", [str(later / "tables/servers.parquet")]).fetchall()
    commands = {
        "analyze": ["analyze", later],
        "report": ["report", later],
        "show": ["show", later, server[0][0]],
        "diff": ["diff", earlier, later],
        "review export": ["review", "export", later, scratch / "queue.csv"],
        "publish": ["publish", later, scratch / "public"],
    }
    if not duckdb.execute("FROM read_parquet(?)", [str(later / "tables/trend.parquet")]).fetchall():
        sys.exit(f"{later} does not take {earlier} for an earlier census")
    return {name: timed(name, [binary, *map(str, arguments)]).peak_mib for name, arguments in commands.items()}


def whole_history(shared: Path, binary: str, scratch: Path) -> dict[str, float]:
    """The peak memory of reading and analyzing every version of a large registry, made of renamed real entries."""
    with gzip.open(shared / "corpus/registry-all-versions.jsonl.gz") as corpus:
        real = itertools.cycle([json.loads(line) for line in corpus])
    dump, census = scratch / "versions.jsonl", scratch / "history/census"
    with dump.open("w") as lines:
        for server, version in itertools.product(range(SERVERS), range(VERSIONS_A_SERVER)):
            entry = next(real)
            entry["server"] |= {"name": f"test.publisher-{server}/server", "version": f"1.{version}.0"}
            # A private address is refused before anything is sent.
            for number, remote in enumerate(entry["server"].get("remotes") or []):
                remote["url"] = f"https://127.0.0.1/{server}/{number}"
            for notes in entry["_meta"].values():
                notes |= {
                    "isLatest": version == VERSIONS_A_SERVER - 1,
                    "publishedAt": f"2026-0{version + 1}-01T00:00:00Z",
                }
            print(json.dumps(entry), file=lines)
    name = f"run on {SERVERS * VERSIONS_A_SERVER:,} versions"
    run = [
        binary,
        "run",
        "--registry",
        str(dump),
        "--skip-evidence",
        "--out",
        str(census),
        "--contact",
        "a@census.test",
    ]
    cost = timed(name, ["unshare", "--net", *run])
    counted = duckdb.execute("SELECT count(*) FROM read_parquet(?)", [str(census / "tables/versions.parquet")])
    if counted.fetchall() != [(SERVERS * VERSIONS_A_SERVER,)]:
        sys.exit(f"{name} lost some of them")
    return {name: cost.peak_mib}


def check_a_config(binary: str, publication: Path, scratch: Path) -> Cost:
    """`check` of listed endpoints and packages, against the file that the site offers."""
    site, config = scratch / "site", scratch / "mcp.json"
    timed("site", [binary, "site", str(publication), "--out", str(site), "--base-url", "https://census.test/"])

    def some(column: str, table: str, condition: str) -> list[str]:
        query = f"SELECT {column} FROM read_parquet(?) WHERE {condition} ORDER BY hash({column}) LIMIT ?"
        rows = duckdb.execute(query, [str(publication / f"tables/{table}.parquet"), CHECKED_ENTRIES // 2]).fetchall()
        return [value for (value,) in rows]

    entries: list[dict[str, object]] = [{"url": url} for url in some("url", "endpoints", "true")]
    entries += [{"command": "npx", "args": [name]} for name in some("identifier", "packages", "registry_type = 'npm'")]
    config.write_text(json.dumps({"mcpServers": dict(enumerate(entries))}))
    (data,) = site.glob("data/*/servers.jsonl.gz")
    return timed(f"check of {len(entries)} entries", [binary, "check", str(config), "--data", str(data)], (0, 1))


def copy_run(run: Path, copy: Path, days_later: int, changes: dict[str, object]) -> None:
    """Makes another run of the same replies."""
    shutil.copytree(run / "raw", copy / "raw")
    manifest = json.loads((run / "manifest.json").read_text())
    for time in ("date", "finished"):
        manifest[time] = (datetime.fromisoformat(manifest[time]) + timedelta(days=days_later)).isoformat()
    (copy / "manifest.json").write_text(json.dumps(manifest | changes | {"name": copy.name, "inputs": {}}))


def analyze(binary: str, run: Path) -> None:
    subprocess.run([binary, "analyze", run], capture_output=True, check=True)


def publish_a_year(binary: str, month: Path, recheck: Path, scratch: Path) -> list[Cost]:
    """What `publish` takes in the first month and in the last, each when that month and its rechecks are new."""
    costs = []
    for number in range(MONTHS):
        copy = scratch / f"year/m{number}"
        days_later = 30 * (number - MONTHS)
        copy_run(month, copy, days_later, {})
        analyze(binary, copy)
        for week in range(1, RECHECKS_A_MONTH + 1):
            folder = copy / f"rechecks/m{number}-week-{week}"
            copy_run(recheck, folder, days_later + 6 * week, {"recheck": "changed"})
            analyze(binary, folder)
        analyze(binary, copy)
        if number in (0, MONTHS - 1):
            costs.append(timed(f"publish of month {number + 1}", [binary, "publish", str(copy), f"{copy}-public"]))
    return costs


def a_year(shared: Path, binary: str, size: list[str], month: Path, scratch: Path) -> list[str]:
    """The targets that a year of copies of `month` misses."""
    recheck = scratch / "partial/recheck"
    on_the_replica(shared, [*size, "--trust", "--out", str(recheck)], [binary, "run", f"--limit={SERVERS_A_RECHECK}"])
    first, last = publish_a_year(binary, month, recheck, scratch)
    targets = {
        "time of the last month's publish": last.wall_s <= first.wall_s * MOST_GROWTH_OF_PUBLISH,
        "memory of the last month's publish": last.peak_mib <= MOST_MIB,
    }
    return [name for name, is_met in targets.items() if not is_met]


def confirm_one(queue: Path, sheet: Path) -> None:
    """Writes a sheet that confirms the first third party's key of the queue, which names a server."""
    with queue.open(encoding="utf-8-sig", newline="") as rows:
        row = next(row for row in csv.DictReader(rows) if row["finding"] == "third_party" and row["service"])
    with sheet.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([row.keys(), (row | {"verdict": "confirm"}).values()])


def publish_twice(label: str, binary: str, month: Path, folder: Path) -> list[Cost]:
    """What the first publication and site of a copy of `month` take, and then what one verdict does."""

    def total(commands: dict[str, list[str | Path]]) -> Cost:
        # Otherwise the disk would still be writing what the commands before left.
        os.sync()
        costs = [timed(f"{label} {name}", [binary, *map(str, arguments)]) for name, arguments in commands.items()]
        return Cost(sum(cost.wall_s for cost in costs), max(cost.peak_mib for cost in costs))

    def publishing(attempt: int) -> dict[str, list[str | Path]]:
        public, site = folder / f"public-{attempt}", folder / f"site-{attempt}"
        return {
            "publish": ["publish", census, public, "--require-notice", "none"],
            "site": ["site", public, "--out", site, "--base-url", "https://census.test/"],
        }

    census, queue, sheet = (folder / name for name in ("census/month", "queue.csv", "sheet.csv"))
    copy_run(month, census, 0, {})
    analyze(binary, census)
    subprocess.run([binary, "review", "export", census, queue], capture_output=True, check=True)
    confirm_one(queue, sheet)
    # The time to make 120,000 files varies by a fifth, so this is the median of three.
    first = sorted(total(publishing(attempt)) for attempt in range(3))[1]
    again: dict[str, list[str | Path]] = {"review import": ["review", "import", census, sheet, "--reviewer", "a"]}
    return [first, total(again | {f"{name} again": arguments for name, arguments in publishing(0).items()})]


def beside_an_old_release(old: str, binary: str, month: Path, scratch: Path) -> list[str]:
    """The targets that are missed. Each release analyzes its own copy of `month`."""
    theirs = publish_twice(f"{scratch.name}, old", old, month, scratch / "by-old")
    ours = publish_twice(f"{scratch.name}, new", binary, month, scratch / "by-new")
    missed = []
    for (name, most), before, now in zip(MOST_SHARE_OF_OLD_TIME.items(), theirs, ours, strict=True):
        share = now.wall_s / before.wall_s
        target = f"{scratch.name}, {name}"
        print(f"{target}: wall_s={now.wall_s:.2f} share_of_old={share:.2f} at_most={most:.2f}", flush=True)
        if share > most or now.peak_mib > MOST_MIB:
            missed.append(target)
    return missed


def main(shared: Path, binary: str, old: str | None, scale: str, scratch: Path) -> int:
    census, earlier, later = scratch / "alone/census", scratch / "months/1", scratch / "months/2"
    size = ["--scale", scale]
    scan_the_corpus(shared, binary, scratch)
    runs = {
        "baseline": on_the_replica(shared, size, [sys.executable, str(shared / "baseline/census.py"), "run"]),
        "ours": on_the_replica(shared, [*size, "--out", str(census)], [binary, "run"]),
        "first month": on_the_replica(shared, [*size, "--trust", "--out", str(earlier)], [binary, "run"]),
        "second month": on_the_replica(shared, [*size, "--trust", "--out", str(later)], [binary, "run"]),
    }
    for name, figures in runs.items():
        print(f"{name}:", *(f"{figure}={value:g}" for figure, value in figures.items()))
    peaks = second_month(binary, earlier, later, scratch)
    peaks |= whole_history(shared, binary, scratch)
    checking = check_a_config(binary, scratch / "public", scratch)

    most_cpu = runs.pop("baseline")["cpu_s"] * MOST_SHARE_OF_BASELINE_CPU
    most = {"ratio": MOST_RATIO, "cpu_s": most_cpu, "requests_per_endpoint": 3.3}
    missed = [name for name, limit in most.items() if runs["ours"][name] > limit]
    missed += [f"faults of {name}" for name, figures in runs.items() if figures["faults"]]
    peaks |= {name: figures["peak_mib"] for name, figures in runs.items()}
    missed += [f"memory of {name}" for name, peak in peaks.items() if peak > MOST_MIB]
    if checking.wall_s >= MOST_CHECK_SECONDS or checking.peak_mib >= MOST_CHECK_MIB:
        missed.append("check")
    missed += a_year(shared, binary, size, earlier, scratch)
    if old:
        august = scratch / "replay/census/month"
        replay = [sys.executable, str(shared / "august/replay"), "--out", str(august), "--", old, "run"]
        subprocess.run(replay, capture_output=True, check=True)
        missed += beside_an_old_release(old, binary, august, scratch / "august")
        missed += beside_an_old_release(old, binary, earlier, scratch / "full size")
    else:
        print("Without --old, publish and site are not compared with an old release.")
    print("Targets for --scale 1 that were missed:", ", ".join(missed) or "none")
    return 1 if missed else 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("binary")
    parser.add_argument("--scale", default="1")
    parser.add_argument("--old", help="a build of release fa56475, to time publish and site against")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(main(arguments.shared, arguments.binary, arguments.old, arguments.scale, Path(folder)))
