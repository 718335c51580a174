"""What readers do on a site, in Chromium and Firefox: site_readers.py PATH/TO/mcp-census DEMO [REPLAY]

They search, go through a server's page by keyboard, and follow the Data page. DEMO is the demo's site. REPLAY is
the site of a real registry, where the search has thousands of servers to tell apart.
"""

import functools
import html
import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlencode

from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.remote.webdriver import WebDriver
from selenium.webdriver.support.wait import WebDriverWait

PARCELS = "io.github.demo-fir/parcel-tracker"
FIRST_RESULTS = {
    "where is my delivery": PARCELS,
    "mcp.parcels.test/mcp": PARCELS,
    "https://mcp.parcels.test/mcp/": PARCELS,
    "https://github.com/demo-fir/parcel-tracker": PARCELS,
    "git@github.com:demo-fir/parcel-tracker.git": PARCELS,
    "https://github.com/demo-elm/new-name/tree/main/src": "io.github.demo-elm/renamed",
    "page-export@1.0.1": "io.github.demo-ash/notion-export",
    "small-calendar": "io.github.demo-elm/calendar",
    "feed-2": "test.gateway/feed-2",
    "notes": "io.github.demo-ash/notes",
}
MIXED = "test.orchard/crm-mirror"


class Host(SimpleHTTPRequestHandler):
    """Under /broken/ it serves the same site without its search index."""

    def translate_path(self, path: str) -> str:
        is_lost = path.startswith("/broken/search/servers-")
        return super().translate_path("/lost" if is_lost else path.removeprefix("/broken"))

    def log_message(self, format: str, *args: object) -> None:
        pass


def serve(site: Path) -> str:
    server = ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Host, directory=str(site)))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}/"


def chromium() -> WebDriver:
    options = webdriver.ChromeOptions()
    for argument in ("--headless", "--no-sandbox", "--disable-background-networking"):
        options.add_argument(argument)
    return webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver")))


def firefox() -> WebDriver:
    options = webdriver.FirefoxOptions()
    options.add_argument("--headless")
    options.binary_location = "/usr/bin/firefox-esr"
    return webdriver.Firefox(options, webdriver.FirefoxService(shutil.which("geckodriver")))


def status(browser: WebDriver) -> str:
    return browser.find_element(By.ID, "status").text


def results(browser: WebDriver) -> list[str]:
    return [link.text for link in browser.find_elements(By.CSS_SELECTOR, "#results a")]


def search(browser: WebDriver, home: str, **query: str) -> list[str]:
    browser.get(f"{home}search/?{urlencode(query)}")
    WebDriverWait(browser, 60).until(lambda _: not status(browser).startswith("Loading"))
    return results(browser)


def check_search(browser: WebDriver, home: str) -> None:
    for query, server in FIRST_RESULTS.items():
        assert search(browser, home, q=query)[:1] == [server], query
    assert search(browser, home, q="https://github.com/nobody/nothing") == []
    assert search(browser, home, q="github") == ["io.github.demo-ash/github-reviewer"]

    for auth, expected in {"oauth": [MIXED], "other": [MIXED], "open": []}.items():
        assert search(browser, home, q=MIXED, auth=auth) == expected, auth

    assert len(search(browser, home)) == 50
    found = int(status(browser).split()[-1])
    browser.find_element(By.ID, "more").send_keys(Keys.ENTER)
    assert len(set(results(browser))) == found > 50
    assert browser.switch_to.active_element.text == results(browser)[50]

    assert search(browser, f"{home}broken/", q="notes") == []
    assert "could not be loaded" in status(browser)


def check_real_search(browser: WebDriver, home: str) -> None:
    counts = []
    for query in ("", "github"):
        search(browser, home, q=query)
        counts.append(int(status(browser).split()[-1].replace(",", "")))
    assert counts[1] < counts[0] / 20, counts
    # Many names that come earlier in the alphabet hold this word too.
    assert search(browser, home, q="weather")[0].lower().endswith("/weather")


def check_keyboard(browser: WebDriver, home: str) -> None:
    def press(key: str) -> None:
        ActionChains(browser).send_keys(key).perform()

    browser.get(f"{home}servers/{PARCELS}/")
    controls = browser.find_elements(By.CSS_SELECTOR, "main a, main textarea, main button, footer a")
    press(Keys.TAB)
    skip_link = browser.switch_to.active_element
    assert skip_link.get_dom_attribute("href") == "#main" and skip_link.rect["x"] >= 0 <= skip_link.rect["y"]
    press(Keys.ENTER)
    copied = ""
    for control in controls:
        press(Keys.TAB)
        assert browser.switch_to.active_element == control, control.text
        assert control.value_of_css_property("outline-style") != "none", control.text
        if control.tag_name == "textarea":
            ActionChains(browser).key_down(Keys.CONTROL).send_keys("a").key_up(Keys.CONTROL).perform()
            selection = "const box = arguments[0]; return box.value.slice(box.selectionStart, box.selectionEnd)"
            copied = browser.execute_script(selection, control)
    assert copied.startswith("[![") and f"badges/{PARCELS}.svg" in copied, copied


def follow_the_data_page(binary: Path, site: Path, home: str) -> None:
    """Runs each block of commands as it stands, but for the site's address."""
    path = os.pathsep.join([str(binary.parent), str(Path(sys.executable).parent), os.environ["PATH"]])
    for page in ("data/index.html", "ko/data/index.html"):
        blocks = re.findall(r"<pre[^>]*>(.*?)</pre>", (site / page).read_text(), re.DOTALL)
        for block, expected in zip(blocks, ["verified", "Listed as io.github.demo-ash/notion-export"], strict=True):
            commands = html.unescape(block).replace("https://census.demo.test/", home)
            with tempfile.TemporaryDirectory() as folder:
                config = '{"mcpServers": {"export": {"command": "npx", "args": ["page-export"]}}}'
                Path(folder, ".mcp.json").write_text(config)
                shell = ["bash", "-e", "-c", commands]
                done = subprocess.run(
                    shell, cwd=folder, env={"PATH": path}, capture_output=True, text=True, check=False
                )
            assert done.returncode == 0 and expected in done.stdout, done
            assert "duckdb" not in commands or "estimate_sites" in done.stdout, done


def main(binary: Path, demo: Path, replay: Path | None = None) -> None:
    home = serve(demo)
    follow_the_data_page(binary, demo, home)
    for start in (chromium, firefox):
        with start() as browser:
            check_search(browser, home)
            check_keyboard(browser, home)
            if replay:
                check_real_search(browser, serve(replay))
    print("Readers find their way in Chromium and in Firefox.")


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
