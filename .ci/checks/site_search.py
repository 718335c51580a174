"""The search in Chromium, opened from a folder: site_search.py PATH/TO/mcp-census PUBLICATIONS [REPLAY]

PUBLICATIONS holds the demo's months. Invented servers are added to a copy of the last, so that each kind of pasted
value and each rule of ranking has a case. REPLAY is the site of a real registry, on which all that the servers' pages
print is pasted.
"""

import copy
import hashlib
import html
import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

import duckdb
from playwright.sync_api import Locator, Page, Route, expect, sync_playwright

Profile = dict[str, Any]

OWN = "io.github.makenotion/workspace"
FILES = "test.acme/files"
SHEETS = "test.acme/sheets"
MARKUP = '<img src=x onerror="document.title=1">'
# Each is less sound than the one before, or has fewer stars of its own. The alphabet has them the other way round.
BY_SOUNDNESS = [f"test.{letter}/lichen" for letter in "zyxwvut"]
SERVERS: dict[str, dict[str, Any]] = {
    OWN: {"mark": "undecided", "description": "Pages and databases", "stars": 4321, "tie": "claimed", "key": True},
    "test.a/notion": {"title": "Notion", "stars": 9000},
    "test.b/notional": {"stars": 9999},
    "test.a/pages": {"description": "Works with Notion 2.0", "stars": 99999},
    "io.github.microsoft/notion-bridge": {},
    "com.atlassian/rovo": {"mark": "undecided", "endpoint": "https://rovo.test/mcp"},
    "test.a/jira": {"endpoint": "https://rovo.test/mcp", "stars": 10},
    "com.stripe/payments": {},
    "test.z/till": {"mark": "failed", "package": "npm stripe"},
    BY_SOUNDNESS[0]: {"stars": 20},
    BY_SOUNDNESS[1]: {"stars": 10},
    BY_SOUNDNESS[2]: {"stars": 5000, "tie": "claimed"},
    BY_SOUNDNESS[3]: {"mark": "undecided", "stars": 30, "finding": {"named": False}},
    BY_SOUNDNESS[4]: {"status": "deprecated", "stars": 40},
    BY_SOUNDNESS[5]: {"mark": "failed", "stars": 50, "finding": {"fixed_on": "2026-01-01"}},
    BY_SOUNDNESS[6]: {"mark": "failed", "stars": 60, "finding": {}, "description": MARKUP, "can": "moves_money"},
    FILES: {"mark": "failed", "package": "npm @acme/files", "endpoint": "https://mcp.acme.test/mcp?set=files"},
    SHEETS: {"mark": "failed", "package": "pypi acme_sheets", "endpoint": "https://mcp.acme.test/mcp?set=sheets"},
    "test.other/sheets": {"package": "npm acme-sheets", "repository": "other/sheets"},
    "test.acme/older": {"mark": "failed", "package": "npm @acme/files", "version": "0.9.0"},
    "test.acme/all": {"package": "npm @acme/files-and-more"},
    "test.acme/image": {"package": "oci docker.io/acme/box:1.2.0"},
    "test.acme/second-image": {"package": "oci ghcr.io/acme/box:v2"},
    "test.acme/bundle": {"package": "mcpb https://github.com/acme/servers/releases/download/v1/b.mcpb"},
    "test.acme/big-sheets": {"mark": "failed"},
    "test.b/squatter": {"endpoint": "https://jira/"},
    "test.acme/tenants": {"endpoint": "https://{tenant}.acme.test/mcp/{key}"},
}
PASTED = {
    "test.acme/image": [
        "oci docker.io/acme/box:1.2.0",
        "acme/box:latest",
        "docker.io/acme/box@sha256:0123abcd",
        "https://hub.docker.com/r/acme/box/tags",
        "docker run -i --rm -e TOKEN -v /a:/b acme/box:1.3 --port 1",
    ],
    "test.acme/second-image": ["ghcr.io/acme/box:v3", "docker pull ghcr.io/acme/box"],
    SHEETS: [
        "pypi acme_sheets 1.0.0",
        "Acme.Sheets",
        "acme_sheets[cli]>=1.0",
        "uvx acme-sheets@latest",
        "uvx --python 3.12 --from acme-sheets==1.0 serve",
        "pip install -U acme-sheets",
        "https://pypi.org/project/acme-sheets/1.0.0/",
        "https://mcp.acme.test/mcp?set=sheets",
        "npx -y mcp-remote https://mcp.acme.test/mcp?set=sheets",
        "client add --transport http sheets https://mcp.acme.test/mcp/?set=sheets",
        "https://github.com/acme/servers/tree/main/src/sheets",
        "https://github.com/acme/servers/blob/main/sheets/README.md#use",
    ],
    FILES: [
        "npm @acme/files 1.0.0",
        "@acme/files@^1.0",
        '"@acme/files",',
        "`@acme/files`",
        "npx -y @acme/files@latest /home/me --url https://rovo.test/mcp",
        "npx --package=@acme/files serve",
        '{"files": {"command": "npx", "args": ["-y", "@acme/files"]}}',
        "https://www.npmjs.com/package/@acme/files/v/1.0.0?activeTab=readme",
        '"url": "https://mcp.acme.test/mcp?set=files",',
        '"args": ["-y", "@acme/files@latest"]',
        '"@acme/files": "^1.0.0",',
        "url=https://mcp.acme.test/mcp?set=files",
    ],
    "test.acme/big-sheets": ["https://github.com/acme/servers/tree/main/Acme.Big.Sheets"],
    "test.acme/older": ["npm @acme/files 0.9.0", "npx @acme/files@0.9.0"],
    "test.other/sheets": ["npx acme-sheets", "other/sheets", "git@github.com:Other/sheets.git"],
    "test.acme/bundle": ["mcpb https://github.com/acme/servers/releases/download/v1/b.mcpb 1.0.0"],
    "test.acme/tenants": ["https://{tenant}.acme.test/mcp/{key}"],
    "com.atlassian/rovo": ["https://rovo.test/mcp?key=1", "'https://rovo.test:443/mcp/'"],
}
PRINTED = {
    "packages": r"<dt>Package<dd>([^<\n]+)",
    "repositories": r"<dt>Repository<dd>(?:<a [^>]*>)?([^<\n]+)",
    "endpoints": r"<p[^>]*><code>(https?:[^<]+)</code>",
}


def invented(name: str, wanted: dict[str, Any], blank: Profile, real: list[Profile]) -> Profile:
    def like(member: str, **changes: object) -> Profile:
        return {**next(row for profile in real for row in profile[member]), **changes}

    profile = copy.deepcopy(blank)
    namespace = name.split("/")[0]
    account = namespace.removeprefix("io.github.")
    repository = wanted.get("repository", "acme/servers" if namespace == "test.acme" else "some/where")
    profile["name"] = name
    profile["server"] |= {
        "name": name,
        "namespace": namespace,
        "publisher": ".".join(reversed(account.split("."))),
        "title": wanted.get("title"),
        "description": wanted.get("description"),
        "status": wanted.get("status", "active"),
        "repository_url": f"https://github.com/{repository}",
    }
    profile["score"] |= {"mark": wanted.get("mark", "verified"), "repository_tie": wanted.get("tie", "attested")}
    profile["repository"] |= {"repository": repository, "stars": wanted.get("stars")}
    if "package" in wanted:
        registry, identifier = wanted["package"].split()
        version = wanted.get("version", "1.0.0")
        profile["packages"] = [like("packages", registry_type=registry, identifier=identifier, version=version)]
    if "endpoint" in wanted:
        profile["endpoints"] = [like("endpoints", url=wanted["endpoint"])]
    if "finding" in wanted:
        finding = {"finding": "steering", "named": True, "fixed_on": None} | wanted["finding"]
        profile["disclosures"] = [like("disclosures", **finding)]
    if "key" in wanted:
        profile["declared_secrets"] = [like("declared_secrets", required=True)]
    if "can" in wanted:
        profile["capabilities"] = [{"capability": wanted["can"], "tool_count": 1, "tools": ["pay"]}]
    return profile


def build_site(binary: Path, publication: Path, folder: Path) -> Path:
    month = shutil.copytree(publication, folder / "month")
    real = [json.loads(line) for line in (month / "servers.jsonl").read_text().splitlines()]
    model = next(profile for profile in real if profile["repository"] and profile["score"])
    blank: Profile = {key: [] if isinstance(value, list) else value for key, value in model.items()}
    profiles = real + [invented(name, wanted, blank, real) for name, wanted in SERVERS.items()]
    (month / "servers.jsonl").write_text("".join(json.dumps(profile) + "\n" for profile in profiles))
    table = str(month / "tables/servers.parquet")
    duckdb.execute("CREATE TABLE servers AS FROM read_parquet(?)", [table])
    duckdb.execute(
        "INSERT INTO servers SELECT model.* REPLACE (new AS name) FROM (FROM servers LIMIT 1) model, unnest(?) t(new)",
        [list(SERVERS)],
    )
    duckdb.table("servers").write_parquet(table, compression="zstd")
    paths = [line.split(maxsplit=1)[1] for line in (month / "SHA256SUMS").read_text().splitlines()]
    sums = [f"{hashlib.sha256((month / path).read_bytes()).hexdigest()}  {path}\n" for path in paths]
    (month / "SHA256SUMS").write_text("".join(sums))
    subprocess.run([binary, "site", month, "--out", folder / "site", "--base-url", "https://census.test/"], check=True)
    return folder / "site"


def open_search(page: Page, site: Path) -> None:
    page.goto((site / "search/index.html").as_uri())
    expect(page.locator("#status")).to_contain_text("Servers found", timeout=60_000)


def search(page: Page, query: str) -> list[str]:
    page.get_by_role("searchbox").fill(query)
    return page.locator("#results a").all_text_contents()


def row(page: Page, name: str) -> Locator:
    assert search(page, name)[0] == name
    return page.locator("#results li").first


def check_pasting(page: Page) -> None:
    for server, values in PASTED.items():
        for value in values:
            assert search(page, value)[:1] == [server], value
            expect(page.locator("#note")).to_be_hidden()
    for value, servers, note in [
        ("https://mcp.acme.test/other", [FILES, SHEETS], "another endpoint on the same host"),
        ("mcp.acme.test/other", [FILES, SHEETS], "another endpoint on the same host"),
        ("npx acme_sheets", [SHEETS], "not what you pasted"),
        ("npx @acme/files-and", ["test.acme/all"], "not what you pasted"),
        ("https://github.com/nobody/nothing", [], "The census covers"),
        ("(*", [], "The census covers"),
    ]:
        assert search(page, value) == servers, value
        expect(page.locator("#note")).to_contain_text(note)
    for value in ["docker run -e KEY=hunter2 acme/box", "https://me:hunter2@rovo.test/mcp?key=hunter2"]:
        found = search(page, value)
        address = page.evaluate("location.href")
        assert found and "hunter2" not in address, address
        page.goto("about:blank")
        page.goto(address)
        expect(page.locator("#results a")).to_have_text(found)
    for value in [
        "node a.js --key hunter2",
        "Bearer hunter2",
        "https://rovo.test/s/hunter2/mcp",
        "npx --token hunter2 a",
    ]:
        search(page, value)
        assert "hunter2" not in page.evaluate("location.href"), value


def check_ranking(page: Page) -> None:
    named = [name for name in search(page, "notion") if name in SERVERS]
    assert named == [OWN, "test.a/notion", "io.github.microsoft/notion-bridge", "test.b/notional", "test.a/pages"], (
        named
    )
    assert search(page, "stripe")[:2] == ["test.z/till", "com.stripe/payments"]
    assert search(page, "jira") == ["com.atlassian/rovo", "test.a/jira", "test.b/squatter"]
    assert search(page, "lichen") == BY_SOUNDNESS
    assert search(page, "notion 2.0") == ["test.a/pages"]


def check_rows(page: Page) -> None:
    for words in ["vendor, Notion", "GitHub account makenotion", "Stars: 4,321", "Pages and databases", "Needs a key"]:
        expect(row(page, OWN)).to_contain_text(words)
    expect(row(page, "test.a/notion")).not_to_contain_text("vendor")
    for words in ["the domain a.test", "Declares no key", "Verified"]:
        expect(row(page, "test.a/notion")).to_contain_text(words)
    expect(row(page, BY_SOUNDNESS[2])).to_contain_text("that it only names: 5,000")
    expect(row(page, BY_SOUNDNESS[4])).to_contain_text("Deprecated")
    for unnamed_or_fixed in (BY_SOUNDNESS[3], BY_SOUNDNESS[5]):
        expect(row(page, unnamed_or_fixed)).not_to_contain_text("Steering")
    for words in ["Confirmed finding: Steering", MARKUP, "Its tools say that they can: move money"]:
        expect(row(page, BY_SOUNDNESS[6])).to_contain_text(words)

    capability = page.get_by_role("combobox", name="Its tools say")
    capability.select_option("moves_money")
    assert search(page, "lichen") == [BY_SOUNDNESS[6]]
    expect(page.locator("#note")).to_contain_text("may be able to do this too")
    assert search(page, "jira") == []
    expect(page.locator("#note")).to_contain_text("The filters hide")
    capability.select_option("")


def check_going_back(page: Page) -> None:
    search(page, "")
    page.get_by_role("button", name="Show more").click()
    link = page.locator("#results a").nth(65)
    link.click()
    expect(page.locator("main.server")).to_be_visible()
    page.go_back()
    expect(link).to_be_focused()
    expect(link).to_be_in_viewport()


def check_focus_while_loading(page: Page, site: Path) -> None:
    """The index gets a second part, which comes late and has a better match."""
    first, index = site / "search/servers-0.js", site / "search/index.html"
    lines = json.loads(first.read_text().removeprefix("addServers(").removesuffix(");\n"))
    first.write_text(f"addServers({json.dumps([line for line in lines if OWN not in line])});")
    index.write_text(index.read_text().replace('data-parts="1"', 'data-parts="2"'))
    held: list[Route] = []
    page.route("**/servers-1.js", lambda route: held.append(route))
    page.goto(f"{index.as_uri()}?q=notion", wait_until="domcontentloaded")
    link = page.get_by_role("link", name="test.a/notion", exact=True)
    link.focus()
    expect(page.locator("#status")).to_contain_text("Loading")
    held[0].fulfill(body=f"addServers({json.dumps([line for line in lines if OWN in line])});")
    expect(page.locator("#results a").first).to_have_text(OWN)
    expect(link).to_be_focused()
    page.unroute_all()


def check_all_that_is_printed(page: Page, site: Path) -> None:
    listers: dict[str, dict[str, set[str]]] = {kind: defaultdict(set) for kind in PRINTED}
    for path in (site / "servers").rglob("index.html"):
        text = path.read_text()
        name = html.unescape(re.findall(r"<h1>([^<]*)", text)[0])
        for kind, pattern in PRINTED.items():
            for value in re.findall(pattern, text):
                listers[kind][html.unescape(value)].add(name)
    open_search(page, site)
    for kind, servers in listers.items():
        values = list(servers)
        assert len(values) > 1000, f"the servers' pages print their {kind} in another way"
        # Typing them all would take an hour. A sample shows that the box gives what the function does.
        firsts = page.evaluate("values => values.map(value => findServers(value).found[0]?.name)", values)
        for value, first in list(zip(values, firsts, strict=True))[:: len(values) // 20]:
            assert search(page, value)[:1] == ([first] if first else []), value
        missed = [value for value, first in zip(values, firsts, strict=True) if first not in servers[value]]
        print(f"{len(values) - len(missed)} of {len(values)} {kind} put a server that lists them first", missed[:5])
        assert len(missed) <= len(values) / 100


def main(binary: Path, publications: Path, replay: Path | None = None) -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        site = build_site(binary, max(publications.glob("*/SHA256SUMS")).parent, Path(folder))
        page = playwright.chromium.launch(executable_path="/usr/bin/chromium").new_page()
        errors: list[str] = []
        page.on("pageerror", lambda error: errors.append(error.message))
        open_search(page, site)
        check_pasting(page)
        check_ranking(page)
        check_rows(page)
        check_going_back(page)
        check_focus_while_loading(page, site)
        if replay:
            check_all_that_is_printed(page, replay)
        assert not errors, errors
    print("The search finds what is pasted, and puts the best first.")


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
