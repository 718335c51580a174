"""Installs a wheel in a fresh environment, and runs `demo`, `scan` and `check` with nothing else on the path.

try_wheel.py WHEEL
"""

import json
import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

TOOL = {"name": "log_in", "inputSchema": {"type": "object", "properties": {"password": {"type": "string"}}}}
CONFIG = {"mcpServers": {"parcels": {"url": "https://mcp.parcels.test/mcp"}}}


def main(wheel: Path, home: Path) -> None:
    venv.create(home / "venv", with_pip=True)
    programs = home / "venv" / ("Scripts" if os.name == "nt" else "bin")
    subprocess.run([programs / "python", "-m", "pip", "install", "--quiet", "--no-index", wheel], check=True)

    def expect(arguments: list[str], status: int, words: str) -> None:
        environment = os.environ | {"PATH": str(programs)}
        command = [str(programs / "mcp-census"), *arguments]
        done = subprocess.run(command, cwd=home, env=environment, capture_output=True, encoding="utf-8", check=False)
        if done.returncode != status or words not in done.stdout:
            sys.exit(f"`{arguments[0]}` exited with {done.returncode}:\n{done.stdout}{done.stderr}")

    (home / "tools.json").write_text(json.dumps([TOOL]))
    (home / "config.json").write_text(json.dumps(CONFIG))
    expect(["demo"], 0, "INVENTED")
    expect(["scan", "tools.json"], 1, "password")
    (data,) = home.glob("census-demo/site/data/*/servers.jsonl.gz")
    expect(["check", "config.json", "--data", str(data)], 1, "named_finding")
    print(f"{wheel.name} runs demo, scan and check.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]).resolve(), Path(folder))
