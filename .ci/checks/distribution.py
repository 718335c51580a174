"""The action and the pre-commit hook, on the archive made from a wheel: distribution.py WHEEL

A stand-in for `gh` copies the release from a folder.
"""

import hashlib
import json
import os
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

PROJECT = Path.cwd()
FAKE_GH = '#!/bin/bash\ncp "$RELEASES"/* "${@: -1}"\n'
SERVER = '@mcp.tool()\ndef log_in(password: str):\n    """Logs in."""\n'
DOCUMENTS = ["CHANGELOG.md", "LICENSE-APACHE", "LICENSE-MIT", "OFL.txt", "README.md"]


def make_release(wheel: str, target: str, release: Path) -> Path:
    script = PROJECT / "scripts/archive_wheel.py"
    subprocess.run([sys.executable, script, wheel, target, release], check=True)
    (archive,) = release.iterdir()
    (release / "SHA256SUMS").write_text(f"{hashlib.sha256(archive.read_bytes()).hexdigest()}  {archive.name}\n")
    return archive


def check_entries(for_unix: Path, for_windows: Path) -> None:
    """An entry for a folder would change the mode of the folder that the archive is unpacked in."""
    with tarfile.open(for_unix) as tar:
        modes = {entry.name: entry.mode for entry in tar}
        assert modes == dict.fromkeys(DOCUMENTS, 0o644) | {"mcp-census": 0o755}, modes
        assert all(entry.isfile() and entry.uid == entry.gid == 0 for entry in tar)
    with zipfile.ZipFile(for_windows) as packed:
        assert sorted(packed.namelist()) == [*DOCUMENTS, "mcp-census"], packed.namelist()


def run_action(home: Path, path: str) -> tuple[int, list[str]]:
    """Its exit status, and the files that the SARIF which it hands on names."""
    outputs = home / "outputs"
    outputs.write_text("")
    environment = os.environ | {
        "PATH": f"{home / 'bin'}:{os.environ['PATH']}",
        "RUNNER_OS": "Linux",
        "RUNNER_ARCH": "X64",
        "RUNNER_TEMP": str(home),
        "GITHUB_WORKSPACE": str(home / "checkout"),
        "GITHUB_OUTPUT": str(outputs),
        "RELEASES": str(home / "release"),
        "ACTION_REF": "main",
        "VERSION": "",
        "SCAN_PATH": path,
        "FAIL_ON": "credential_field",
        "BASELINE": "",
    }
    status = subprocess.run(["bash", PROJECT / "scripts/action.sh"], env=environment, check=False).returncode
    logs = [json.loads(Path(line.removeprefix("sarif=")).read_text()) for line in outputs.read_text().splitlines()]
    places = [result["locations"][0]["physicalLocation"] for log in logs for result in log["runs"][0]["results"]]
    return status, [place["artifactLocation"]["uri"] for place in places]


def check_hook(home: Path, archive: Path) -> None:
    subprocess.run(["tar", "-xzf", archive, "-C", home / "bin"], check=True)
    checkout = home / "checkout"
    hooks = (PROJECT / ".pre-commit-hooks.yaml").read_text().splitlines()
    lines = ["repos:", "- repo: local", "  hooks:", *(f"  {line}" for line in hooks)]
    (checkout / ".pre-commit-config.yaml").write_text("\n".join(lines))
    subprocess.run("git init -q && git add .", shell=True, cwd=checkout, check=True)
    environment = os.environ | {"PATH": f"{home / 'bin'}:{os.environ['PATH']}", "PRE_COMMIT_HOME": str(home / "cache")}
    command = [sys.executable, "-m", "pre_commit", "run"]
    done = subprocess.run(command, cwd=checkout, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 1 and "log_in" in done.stdout, done


def main(wheel: str, home: Path) -> None:
    archive = make_release(wheel, "x86_64-unknown-linux-gnu", home / "release")
    check_entries(archive, make_release(wheel, "x86_64-pc-windows-msvc", home / "windows"))
    for name, text in {"bin/gh": FAKE_GH, "checkout/server/main.py": SERVER}.items():
        (home / name).parent.mkdir(parents=True)
        (home / name).write_text(text)
    (home / "bin/gh").chmod(0o755)

    for path in (".", "server", "./server/", str(home / "checkout/server")):
        assert run_action(home, path) == (1, ["server/main.py"]), path
    assert run_action(home, "missing") == (2, [])
    check_hook(home, archive)
    archive.write_bytes(archive.read_bytes() + b"\0")
    assert run_action(home, ".") == (1, []), "an archive that differs from its checksum was run"
    print("The action and the hook find what they should.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1], Path(folder))
