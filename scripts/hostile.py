"""Crawls hostile servers on loopback, many at once, under a cap on time and memory: hostile.py PATH/TO/mcp-census

Needs Linux, GNU time and `pip install duckdb`.
"""

import asyncio
import contextlib
import gzip
import json
import sys
import tempfile
from pathlib import Path

import duckdb

MOST_MIB, MOST_SECONDS = 500, 300
COPIES = 12
BOMB = gzip.compress(b"[" + b" " * (1 << 28))
MILLION_TOOLS = b",".join([b'{"name":"t"}'] * 1_000_000)
LARGE_TOOLS = b",".join(b'{"name":"t%d","description":"%s"}' % (number, b"word " * 2000) for number in range(1000))
DEEP_TOOL = b'{"name":"t","inputSchema":' + b'{"items":' * 500_000 + b"{}" + b"}" * 500_001
# For each behaviour: its outcome, and the status of its tool list.
EXPECTED = {
    "endless": ("too_large", None),
    "slow": ("timeout", None),
    "bomb": ("too_large", None),
    "headers": ("too_large", None),
    "deep": ("ok", "listed"),
    "million": ("ok", "cut"),
    "large": ("ok", "listed"),
    "pages": ("ok", "cut"),
}


def reply(body: bytes, headers: bytes = b"") -> bytes:
    return b"HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: %d\r\n%s\r\n%s" % (len(body), headers, body)


def whole_reply(behaviour: str, request: dict[str, object]) -> bytes:
    if behaviour == "bomb":
        return reply(BOMB, b"Content-Encoding: gzip\r\n")
    if behaviour == "headers":
        return reply(b"", b"X-Filler: " + b"x" * (4 << 20) + b"\r\n")
    number = str(request.get("id", 0)).encode()
    result = b'{"protocolVersion":"2025-06-18","capabilities":{"tools":{}}}'
    if request.get("method") == "tools/list":
        tools = {"deep": DEEP_TOOL, "million": MILLION_TOOLS}.get(behaviour, LARGE_TOOLS)
        result = b'{"tools":[%s],"nextCursor":"%s"}' % (tools, number if behaviour == "pages" else b"")
    return reply(b'{"jsonrpc":"2.0","id":%s,"result":%s}' % (number, result))


async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with contextlib.suppress(OSError, asyncio.IncompleteReadError), contextlib.closing(writer):
        head = (await reader.readuntil(b"\r\n\r\n")).decode().lower()
        behaviour = head.split()[1].strip("/")
        request = json.loads(await reader.readexactly(int(head.split("content-length:")[1].split()[0])))
        if behaviour not in ("endless", "slow"):
            writer.write(whole_reply(behaviour, request))
            return await writer.drain()
        writer.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\ndata: ")
        while True:
            writer.write(b"x" if behaviour == "slow" else b"x" * (1 << 16))
            await writer.drain()
            await asyncio.sleep(0.2 if behaviour == "slow" else 0)


async def main(binary: str, scratch: Path) -> None:
    # Each address is a site of its own, so that no pace holds the replies apart.
    servers = [await asyncio.start_server(serve, f"127.0.0.{number + 1}", 0) for number in range(COPIES)]
    origins = ["http://{}:{}".format(*server.sockets[0].getsockname()) for server in servers]
    urls = [f"{origin}/{behaviour}" for origin in origins for behaviour in EXPECTED]
    (scratch / "dump.json").write_text(
        json.dumps([{"name": f"test.a/{url}", "remotes": [{"url": url}]} for url in urls])
    )
    measured = [
        "/usr/bin/time",
        "-q",
        "-o",
        str(scratch / "usage"),
        "-f",
        "%e %M",
        "timeout",
        "-s",
        "KILL",
        str(MOST_SECONDS),
    ]
    options = [
        "--registry",
        str(scratch / "dump.json"),
        "--out",
        str(scratch / "census"),
        "--allow-net",
        "127.0.0.0/24",
    ]
    crawler = await asyncio.create_subprocess_exec(
        *measured, binary, "run", "--skip-evidence", "--rate", "50", *options
    )
    assert await crawler.wait() == 0
    seconds, kib = map(float, (scratch / "usage").read_text().split())
    print(f"{len(urls)} hostile endpoints: {seconds:.0f} s, {kib / 1024:.0f} MiB at the peak")
    table = str(scratch / "census/tables/endpoints.parquet")
    query = "SELECT url, outcome, tools_status, coalesce(trouble, list_trouble) FROM read_parquet(?)"
    rows = duckdb.execute(query, [table]).fetchall()
    assert len(rows) == len(urls)
    for url, outcome, status, why in rows:
        assert (outcome, status) == EXPECTED[url.rsplit("/", 1)[1]] and (why or status == "listed"), (
            url,
            outcome,
            status,
            why,
        )
    assert kib / 1024 <= MOST_MIB


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(sys.argv[1], Path(folder)))
