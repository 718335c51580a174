"""Crawls the real SDK servers twice. The second crawl shows that the first harmed none."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import duckdb


def expected_row(server: dict[str, Any]) -> tuple[object, ...]:
    is_open = server["auth"] == "open"
    era = {"dual": "legacy"}.get(server["era"], server["era"]) if is_open else None
    counts = (server[name] or None for name in ("tools", "resources", "prompts"))
    return server["auth"].removesuffix("_auth"), era, is_open and server["era"] != "legacy", *counts


def expected_fields(server: dict[str, Any]) -> list[tuple[str, str, bool, bool]]:
    required: dict[tuple[str, str, bool], bool] = {}
    for field in server.get("credentials") or []:
        key = field["tool"], field["pointer"], field["masked"]
        required[key] = required.get(key, False) or field["required"]
    return sorted((*key, is_required) for key, is_required in required.items())


def check(census: Path, server: dict[str, Any]) -> None:
    def rows(table: str, columns: str) -> list[Any]:
        source = str(census / f"tables/{table}.parquet")
        return duckdb.execute(
            f"SELECT {columns} FROM read_parquet(?) WHERE url = ?", [source, server["url"]]
        ).fetchall()

    # The launcher gives 0 both for an empty list and for one that is not advertised.
    counts = ", ".join(f"nullif({name}_count, 0)" for name in ("tool", "resource", "prompt"))
    found = rows("endpoints", f"auth, era, coalesce(speaks_stateless, false), {counts}")
    assert found == [expected_row(server)], (server["name"], found, expected_row(server))
    statuses = rows("endpoints", "tools_status, resources_status, prompts_status")[0]
    assert set(statuses) <= {"listed", "not_advertised", None}, (server["name"], statuses)
    fields = sorted(rows("credential_fields", "tool, pointer, masked, required"))
    assert fields == expected_fields(server), (server["name"], fields, expected_fields(server))


def main(binary: str) -> None:
    launcher = [
        sys.executable,
        f"{os.environ['SHARED']}/sdk-servers/launcher.py",
        "serve",
        f"{os.environ['TOOLS']}/sdk",
    ]
    with (
        subprocess.Popen(launcher, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as serving,
        tempfile.TemporaryDirectory() as scratch,
    ):
        assert serving.stdout
        servers = json.loads(serving.stdout.readline())["servers"]
        dump = Path(scratch, "registry.json")
        entries = [
            {"name": f"test.sdk/{s['name']}", "remotes": [{"type": s["transport"], "url": s["url"]}]} for s in servers
        ]
        dump.write_text(json.dumps(entries))
        options = [
            "--registry",
            str(dump),
            "--allow-net",
            "127.0.0.1",
            "--rate",
            "50",
            "--detect-dual",
            "--skip-evidence",
        ]
        for census in (Path(scratch, "first"), Path(scratch, "second")):
            subprocess.run([binary, "run", "--out", str(census), *options], check=True, stdout=subprocess.DEVNULL)
            for server in servers:
                check(census, server)
        print(f"{len(servers)} SDK servers were read rightly, twice.")


if __name__ == "__main__":
    main(sys.argv[1])
