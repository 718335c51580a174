"""Real DuckDB reads every table and gives every figure's rows; the exploring queries and the notebook run on the demo."""

import contextlib
import json
import os
import sys
from pathlib import Path
from typing import Any

import duckdb
import nbclient
import nbformat

QUERIES = Path("queries").resolve()


def rows(database: duckdb.DuckDBPyConnection, sql: str) -> list[dict[str, Any]]:
    result = database.sql(sql)
    return [dict(zip(result.columns, row, strict=True)) for row in result.fetchall()]


def check(census: Path, explore: bool) -> None:
    with contextlib.chdir(census):
        database = duckdb.connect()
        database.execute((QUERIES / "views.sql").read_text())
        for table in Path("tables").glob("*.parquet"):
            assert database.sql(f"FROM {table.stem}").columns[0] == "census"
            database.sql(f"FROM {table.stem}").fetchall()
        figures = json.loads(Path("report/figures.json").read_text())
        assert figures.keys() == {path.stem for path in QUERIES.glob("figures/*.sql")}
        for name, stated in figures.items():
            found = rows(database, (QUERIES / f"figures/{name}.sql").read_text())
            assert json.dumps(found, sort_keys=True) == json.dumps(stated, sort_keys=True), (name, found, stated)
        for path in QUERIES.glob("explore/*.sql") if explore else []:
            found = rows(database, path.read_text())
            assert len(found) >= (2 if path.stem == "across_months" else 1), path.name
    print(f"DuckDB gives the same rows for {len(figures)} figures of {census.name}.")


def run_notebook(census: Path) -> None:
    os.environ["CENSUS"] = str(census)
    os.environ["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    notebook = nbformat.reader.reads((QUERIES / "explore.ipynb").read_text())  # type: ignore[no-untyped-call]
    nbclient.NotebookClient(notebook, resources={"metadata": {"path": str(QUERIES)}}).execute()
    assert all(cell.outputs for cell in notebook.cells if cell.cell_type == "code")


if __name__ == "__main__":
    demo, *others = (Path(argument).resolve() for argument in sys.argv[1:])
    for folder in (demo, *others):
        check(folder, explore=folder == demo)
    run_notebook(demo)
