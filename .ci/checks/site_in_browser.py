"""The demo's site in headless Chromium, served from a subfolder, at phone and desktop width, light and dark.

It searches, opens a server, switches language and follows a figure to its query. Then it checks each kind of page with
axe-core, and every link of every page.
"""

import functools
import os
import sys
import threading
import xml.etree.ElementTree as ET
from html.parser import HTMLParser
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Literal
from urllib.parse import unquote, urlsplit

from browser import LAYOUT_FAULTS
from playwright.sync_api import Browser, Page, expect, sync_playwright

AXE = Path(os.environ["TOOLS"], "schemas/node_modules/axe-core/axe.min.js")
BASE_URL = "https://census.demo.test/"
SERVER = "io.github.demo-ash/stripe-invoices"
SERIOUS_FINDINGS = """async () => (await axe.run()).violations
    .filter(found => ["serious", "critical"].includes(found.impact))
    .map(found => `${found.id}: ${found.nodes[0].html}`)"""


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        pass


class Links(HTMLParser):
    def __init__(self, page: Path) -> None:
        super().__init__()
        self.targets: list[str] = []
        self.feed(page.read_text())

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        values = {name: value or "" for name, value in attrs}
        self.targets += [values[name] for name in ("href", "src") if name in values]
        if values.get("property") == "og:image":
            self.targets.append(values["content"])


def check_links(site: Path) -> None:
    targets = [(page.parent, target) for page in site.rglob("*.html") for target in Links(page).targets]
    targets += [(site, found.text or "") for found in ET.parse(site / "sitemap.xml").findall(".//{*}loc")]
    for feed in site.rglob("feed.xml"):
        targets += [(site, link.attrib["href"]) for link in ET.parse(feed).findall(".//{*}link")]
    assert len(targets) > 1000
    for folder, target in targets:
        if target.startswith(BASE_URL):
            folder, target = site, target.removeprefix(BASE_URL)
        url = urlsplit(target)
        assert url.scheme in ("", "http", "https", "mailto", "data"), target
        if not url.scheme and url.path:
            assert (folder / unquote(url.path)).is_file(), (folder, target)


def follow_a_reader(page: Page, home: str) -> None:
    page.goto(home)
    page.get_by_role("link", name="Servers", exact=True).click()
    page.get_by_role("searchbox").press_sequentially("invoices.test")
    expect(page.locator("#results li")).to_have_count(1)
    page.get_by_role("combobox", name="Authentication").select_option("oauth")
    expect(page.locator("#results li")).to_have_count(0)
    page.get_by_role("combobox", name="Authentication").select_option("open")
    assert page.url.endswith("?q=invoices.test&auth=open"), page.url
    page.reload()
    expect(page.locator("#results li")).to_have_count(1)
    page.get_by_role("link", name=SERVER).press("Enter")
    expect(page.locator("h1")).to_have_text(SERVER)
    expect(page.locator("main")).to_contain_text("Your Stripe secret key")
    expect(page.locator("main")).not_to_contain_text("Correction:")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_role("status")).to_have_text("Copied.")
    assert f"badges/{SERVER}.svg" in page.evaluate("navigator.clipboard.readText()")
    page.get_by_role("link", name="한국어").click()
    expect(page.locator("main")).to_contain_text("조치일")
    page.locator("header a").first.click()
    expect(page.locator("html")).to_have_attribute("lang", "ko")
    page.get_by_role("link", name="SQL", exact=True).first.click()
    expect(page.locator("h3:target + pre")).to_be_in_viewport()


def check_that_a_finding_stands_first(page: Page, home: str) -> None:
    page.goto(f"{home}servers/io.github.demo-ash/github-reviewer/")
    expect(page.locator(".warning ~ .standing")).to_contain_text("Verified")
    expect(page.locator(".warning")).to_contain_text("Another service's key")
    expect(page.locator("main")).not_to_contain_text("Nothing is plainly wrong")


def check(browser: Browser, home: str, paths: list[str], width: int, scheme: Literal["light", "dark"]) -> None:
    page = browser.new_page(viewport={"width": width, "height": 800}, color_scheme=scheme)
    faults: list[str] = []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error.message))
    page.on("request", lambda request: None if request.url.startswith(home) else faults.append(request.url))
    follow_a_reader(page, home)
    check_that_a_finding_stands_first(page, home)
    for path in paths:
        page.goto(home + path)
        faults += page.evaluate(LAYOUT_FAULTS)
        page.evaluate(AXE.read_text())
        faults += page.evaluate(SERIOUS_FINDINGS)
        assert not faults, (path, width, faults)
    page.close()


def main() -> None:
    site = Path(sys.argv[1]).resolve()
    check_links(site)
    appendix = max(site.glob("months/*/appendix.html")).relative_to(site)
    kinds = [
        "",
        str(appendix),
        "search/",
        "archive/",
        "data/",
        "data/tables.html",
        "method/",
        "operators/",
        f"servers/{SERVER}/",
    ]
    kinds += ["servers/io.github.demo-cedar/look-alike/", "servers/test.mayfly/once/"]
    server = ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(QuietHandler, directory=str(site.parent)))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    home = f"http://127.0.0.1:{server.server_port}/{site.name}/"
    paths = [language + kind for language in ("", "ko/") for kind in kinds]
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path="/usr/bin/chromium")
        check(chromium, home, paths, 390, "dark")
        check(chromium, home, paths, 1280, "light")
    print("The site is clean in the browser.")


if __name__ == "__main__":
    main()
