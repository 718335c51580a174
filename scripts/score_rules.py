"""Scores the rules against tests/labelled/tools.toml, and lists each miss: score_rules.py [PROGRAM] [--rules DIR]

Without PROGRAM it builds and runs this checkout. It exits with 1 unless the misses are those marked `known_miss`.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path
from typing import Any, NamedTuple

LABELLED = Path(__file__).resolve().parent.parent / "tests/labelled/tools.toml"
OPERATOR = "https://mcp.quillbarn.com"
OF_FIELDS, OF_TOOLS = ("credential", "third_party"), ("steering", "hidden_instruction")


class Finding(NamedTuple):
    question: str
    tool: str
    field: str = ""


def labelled_findings(tools: dict[str, Any]) -> set[Finding]:
    findings = set()
    for name, tool in tools.items():
        findings |= {Finding(question, name, field) for question in OF_FIELDS for field in tool.get(question, [])}
        findings |= {Finding(question, name) for question in OF_TOOLS if tool.get(question)}
    return findings


def as_served(name: str, tool: dict[str, Any]) -> dict[str, object]:
    fields = {field: {"type": "string", "description": text} for field, text in tool.get("fields", {}).items()}
    return {"name": name, "description": tool["description"], "inputSchema": {"type": "object", "properties": fields}}


def scanned_findings(scan: list[str], tools: dict[str, Any], folder: Path) -> set[Finding]:
    """Each tool has a file of its own, since the rules also weigh the other tools of a server."""
    paths = [folder / f"{name}.json" for name in tools]
    for path in paths:
        path.write_text(json.dumps([as_served(path.stem, tools[path.stem])]))
    command = [*scan, "--format", "json", "--operator", OPERATOR, *map(str, paths)]
    done = subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8", check=False)
    if done.returncode not in (0, 1):
        sys.exit(done.returncode)
    findings = set()
    for found in map(json.loads, done.stdout.splitlines()):
        if found["finding"] in OF_TOOLS:
            findings.add(Finding(found["finding"], found["tool"]))
        elif found["finding"] == "credential_field":
            field = found["pointer"].removeprefix("/properties/")
            findings.add(Finding("credential", found["tool"], field))
            if found["third_party"]:
                findings.add(Finding("third_party", found["tool"], field))
    return findings


def main(scan: list[str]) -> int:
    tools = tomllib.loads(LABELLED.read_text(encoding="utf-8"))
    labelled = labelled_findings(tools)
    with tempfile.TemporaryDirectory() as folder:
        found = scanned_findings(scan, tools, Path(folder))
    for question in OF_FIELDS + OF_TOOLS:
        right, flagged, wanted = (
            sum(finding.question == question for finding in findings)
            for findings in (found & labelled, found, labelled)
        )
        print(f"{question:20} precision {right} of {flagged}, recall {right} of {wanted}")

    known = {name for name, tool in tools.items() if tool.get("known_miss")}
    for miss in sorted(found ^ labelled):
        kind = "wrongly found" if miss in found else "not found"
        print("known:" if miss.tool in known else "NEW:", kind, *miss)
    missed = {miss.tool for miss in found ^ labelled}
    for name in sorted(known - missed):
        print(f"{name} is now right; take its `known_miss` away")
    return 0 if missed == known else 1


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", nargs="?")
    parser.add_argument("--rules", help="a folder of additions to the rule files, which needs no build")
    arguments = parser.parse_args()
    program = [arguments.program] if arguments.program else ["cargo", "run", "--quiet", "--"]
    sys.exit(main([*program, "scan", *(["--rules", arguments.rules] if arguments.rules else [])]))
