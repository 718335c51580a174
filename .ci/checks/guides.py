"""Follows each guide as its reader would, in an empty folder, and fails where the program says something else.

    guides.py BINARY [GUIDE...]

In a guide, these blocks count:

- A `console` fence is run. Each line after `$ ` is a command, and the lines below it are what it prints. It must exit
  with 0, unless the next command is `echo $?`. Of standard error only warnings and errors are compared, and they come first.
- An `sh` fence is never run, so it is the place for whatever reaches the network. Its options must be in `--help`.
- An `sql` fence is run by DuckDB after `report/views.sql`, and must give the table that follows it.
- `<!-- save as FILE -->` saves the fence that follows it.
- `<!-- fill in FILE.xlsx -->` types the table that follows it into that sheet. The last column is what is typed, and the
  others find the row.

A line of `...` stands for any lines, and `...` within a line or a cell for any text. A date matches any date, and a port
on 127.0.0.1 any port.
"""

import contextlib
import itertools
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import duckdb
import openpyxl

ROOT = Path(__file__).resolve().parents[2]
BLOCK = re.compile(
    r"^(?:<!-- (?P<action>save as|fill in) (?P<file>\S+) -->\n)?"
    r"(?:```(?P<language>\w*)\n(?P<code>(?s:.*?))^```$|(?P<table>(?:\|.*\n)+))",
    re.MULTILINE,
)
VARYING = {
    "DATE": r"\b\d{4}-\d\d(-\d\d)?\b|\b\d\d? [A-Z][a-z]+ \d{4}\b",
    "PORT": r"(?<=127\.0\.0\.1:)\d+",
}
REACHES_NETWORK = re.compile(r"mcp-census +(run|crawl|evidence|recheck)\b|mcp-census +scan\b.*://")
END_OF_OUTPUT = "\x1e"


class Mismatch(Exception):
    """The guide and the program disagree."""


@dataclass
class Block:
    """A fence, or a table, which has no language."""

    line: int
    language: str | None
    text: str
    action: str | None
    file: str | None

    def rows(self) -> list[list[str]]:
        """The headings, and then the rows."""
        headings, _rule, *rows = self.text.splitlines()
        return [[cell.strip(" *") for cell in line.split("|")[1:-1]] for line in (headings, *rows)]


class Shell:
    """One bash for a whole guide, so that `cd`, variables and `$?` last from one command to the next."""

    def __init__(self, binary: Path, scratch: Path) -> None:
        self.folder = scratch / "reader"
        self.folder.mkdir()
        self.errors = scratch / "stderr"
        self.status = 0
        (scratch / "mcp-census").symlink_to(binary)
        # The caller's MCP_CENSUS_ variables would act as options, so the environment is not passed on.
        self.bash = subprocess.Popen(
            ["bash"],
            cwd=self.folder,
            env={"PATH": f"{scratch}:{os.environ['PATH']}", "LC_ALL": "C.UTF-8", "ERRORS": str(self.errors)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
        )

    def run(self, command: str) -> str:
        assert self.bash.stdin and self.bash.stdout
        self.bash.stdin.write(
            f'(exit {self.status}); eval {shlex.quote(command)} </dev/null 2>"$ERRORS"\necho "{END_OF_OUTPUT}$? $PWD"\n'
        )
        self.bash.stdin.flush()
        output = ""
        for line in self.bash.stdout:
            printed, is_the_end, state = line.partition(END_OF_OUTPUT)
            output += printed
            if is_the_end:
                status, folder = state.rstrip("\n").split(" ", 1)
                self.status, self.folder = int(status), Path(folder)
                return "".join(re.findall(r"(?m)^(?:warning|error):.*\n", self.errors.read_text())) + output
        raise Mismatch(f"`{command}` ended the shell")

    def close(self) -> None:
        self.bash.communicate()


def blocks(guide: str) -> Iterator[Block]:
    for found in BLOCK.finditer(guide):
        line = guide.count("\n", 0, found.start()) + 1
        yield Block(line, found["language"], found["table"] or found["code"], found["action"], found["file"])


def without_what_varies(text: str) -> str:
    for name, pattern in VARYING.items():
        text = re.sub(pattern, name, text)
    return text


def matches(shown: str, actual: str) -> bool:
    pattern = "".join(
        r"(?:.*\n)*" if line == "..." else ".*".join(map(re.escape, line.split("..."))) + r"\n"
        for line in without_what_varies(shown).splitlines()
    )
    lines = "".join(f"{line.rstrip()}\n" for line in without_what_varies(actual).splitlines())
    return re.fullmatch(pattern, lines) is not None


def run_commands(session: str, shell: Shell) -> None:
    before, *steps = re.split(r"(?m)^\$ ", session)
    if before or not steps:
        raise Mismatch("a console fence must begin with `$ `")
    for step, following in itertools.zip_longest(steps, steps[1:], fillvalue=""):
        command, _, shown = step.partition("\n")
        if REACHES_NETWORK.search(command):
            raise Mismatch(f"`{command}` would reach the network; put it in an sh fence")
        actual = shell.run(command)
        if shell.status != 0 and not following.startswith("echo $?\n"):
            raise Mismatch(f"`{command}` exits with {shell.status}:\n{actual}{shell.errors.read_text()}")
        if not matches(shown, actual):
            raise Mismatch(f"for `{command}` the guide shows:\n{shown}\nbut it prints:\n{actual}")


def check_options(script: str, binary: Path) -> None:
    for command, arguments in re.findall(r"(?m)^mcp-census ((?:review )?\w+)([^#\n]*)", script):
        usage = subprocess.run([binary, *command.split(), "--help"], capture_output=True, text=True, check=False)
        if usage.returncode != 0:
            raise Mismatch(f"there is no command `{command}`")
        known = re.findall(r"(?m)^ +(?:-\w, )?(--[\w-]+)", usage.stdout)
        for option in re.findall(r"(?<= )--[\w-]+", arguments):
            if option not in known:
                raise Mismatch(f"`{command}` has no option {option}")


def run_query(sql: str, table: Block | None, census: Path) -> None:
    if table is None or table.language is not None:
        raise Mismatch("a query must be followed by the table of its result")
    with contextlib.chdir(census), duckdb.connect() as database:
        database.execute(Path("report/views.sql").read_text())
        result = database.sql(sql)
        actual = [result.columns, *([str(value) for value in row] for row in result.fetchall())]
    if actual != table.rows():
        raise Mismatch(f"the guide shows:\n{table.rows()}\nbut the query gives:\n{actual}")


def fill_in(table: Block, path: Path) -> None:
    workbook = openpyxl.load_workbook(path)
    headings, *cells = workbook.worksheets[0].rows
    sheet = [{heading.value: cell for heading, cell in zip(headings, row, strict=True)} for row in cells]
    (*key_columns, answer_column), *answers = table.rows()
    for *keys, answer in answers:
        wanted = dict(zip(key_columns, keys, strict=True))
        found = [row for row in sheet if all(matches(key, row[name].value or "") for name, key in wanted.items())]
        if len(found) != 1:
            raise Mismatch(f"{path.name} has {len(found)} rows with {wanted}")
        found[0][answer_column].value = answer
    workbook.save(path)


def act_on(block: Block, following: Block | None, shell: Shell, binary: Path) -> None:
    if block.file:
        path = shell.folder / block.file
        if block.action == "fill in":
            fill_in(block, path)
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(block.text)
    elif block.language == "console":
        run_commands(block.text, shell)
    elif block.language == "sh":
        check_options(block.text, binary)
    elif block.language == "sql":
        run_query(block.text, following, shell.folder)


def follow(guide: Path, binary: Path) -> bool:
    """Stops at the first mismatch, since the later steps rest on that one."""
    found = list(blocks(guide.read_text()))
    with tempfile.TemporaryDirectory() as scratch, contextlib.closing(Shell(binary, Path(scratch))) as shell:
        for block, following in itertools.pairwise([*found, None]):
            assert block
            try:
                act_on(block, following, shell, binary)
            except (Mismatch, duckdb.Error) as error:
                print(f"{guide}:{block.line}: {error}", file=sys.stderr)
                return False
    print(f"{guide.name} agrees with the program.")
    return True


if __name__ == "__main__":
    program, *chosen = (Path(argument).resolve() for argument in sys.argv[1:])
    guides = chosen or [ROOT / "README.md", *sorted((ROOT / "docs/guides").iterdir())]
    # A guide spends most of its time waiting for the demo's slow servers.
    with ProcessPoolExecutor(max_workers=3) as pool:
        results = list(pool.map(follow, guides, itertools.repeat(program)))
    sys.exit(0 if all(results) else 1)
