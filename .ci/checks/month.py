"""Takes a census through review, letters, publication and site: month.py PATH/TO/mcp-census FOLDER

FOLDER holds one month under `census/`. Every accusation in it is confirmed unread, so nothing here may be published.
"""

import csv
import json
import os
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import duckdb

NOTICE_DAYS = 30
PUBLIC_NAMES = {
    "servers": "name, repository_url",
    "packages": "server, identifier",
    "endpoints": "host, site",
    "scores": "server",
}


def run(binary: str, *arguments: str | Path) -> str:
    return subprocess.run([binary, *arguments], stdout=subprocess.PIPE, text=True, check=True).stdout


def expect(holds: bool, what: str) -> None:
    if not holds:
        sys.exit(f"Expected {what}")


def confirm_all(sheet: Path) -> None:
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        rows = [row | {"verdict": "confirm"} for row in csv.DictReader(file)]
    with sheet.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def due(binary: str, *options: str) -> set[str]:
    return {json.loads(line)["next"] for line in run(binary, "status", "--format", "json", *options).splitlines()}


def named(publication: Path) -> int:
    return len(json.loads((publication / "report/figures.json").read_text())["named_findings"])


def check_names(census: Path, publication: Path) -> None:
    for table, columns in PUBLIC_NAMES.items():
        select = f"SELECT {columns} FROM read_parquet(?)"
        files = [str(folder / f"tables/{table}.parquet") for folder in (census, publication)]
        changed = duckdb.execute(f"{select} EXCEPT {select}", files).fetchall()
        expect(not changed, f"the names in {table} to be published as they are, and not so: {changed[:5]}")


def main(binary: str) -> None:
    (census,) = (manifest.parent for manifest in Path("census").glob("*/manifest.json"))
    publication = Path("public") / census.name
    run(
        binary, "review", "export", census, "queue.csv", "--kind", "third_party,private_key,steering,hidden_instruction"
    )
    confirm_all(Path("queue.csv"))
    run(binary, "review", "import", census, "queue.csv", "--reviewer", "CI")
    expect(due(binary) == {"notify"}, "every case to await its letter")

    run(binary, "publish", "census", "public", "--author", "CI")
    expect(named(publication) == 0, "nobody to be named before any letter")

    run(binary, "notices", census, "letters", "--author", "CI")
    run(binary, "notices", census, "letters", "--mark-sent")
    run(binary, "publish", "census", "public", "--author", "CI")
    expect(due(binary) == {"wait"} and named(publication) == 0, "nobody to be named on the day of the letters")

    check_names(census, publication)

    eve, day = (str(datetime.now(UTC).date() + timedelta(days=days)) for days in (NOTICE_DAYS - 1, NOTICE_DAYS))
    publication = Path("draft") / census.name
    run(binary, "publish", "census", "draft", "--preview", "--as-of", eve)
    expect(due(binary, "--as-of", eve) == {"wait"} and named(publication) == 0, "nobody to be named a day early")
    expect(due(binary, "--as-of", day) == {"publish"}, "every case to be due on the promised day")
    run(binary, "publish", "census", "draft", "--preview", "--as-of", day)
    expect(named(publication) > 0, "the cases to be named on the promised day")
    check_names(census, publication)

    run(binary, "site", publication, "--out", "site", "--base-url", "https://census.test/")
    servers = duckdb.execute("SELECT count(*) FROM read_parquet(?)", [str(census / "tables/servers.parquet")])
    pages = sum(1 for _ in Path("site/servers").rglob("index.html"))
    expect(servers.fetchall() == [(pages,)], "a page for each server")
    print(f"{named(publication)} findings were named on the promised day, and {pages} servers have a page")


if __name__ == "__main__":
    program = str(Path(sys.argv[1]).resolve())
    os.chdir(sys.argv[2])
    main(program)
