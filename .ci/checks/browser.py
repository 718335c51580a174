"""Each report in headless Chromium, at phone and desktop width: no error, no outside request, no overflow, no overlap."""

import itertools
import sys
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

FEWEST_CHARTS = {"index.html": 3, "appendix.html": 6}
LAYOUT_FAULTS = """() => {
    const faults = [];
    if (document.documentElement.scrollWidth > innerWidth) faults.push("the page is wider than the window");
    for (const chart of document.querySelectorAll("svg")) {
        const frame = chart.getBoundingClientRect();
        const texts = [...chart.querySelectorAll("text")].map(text => [text.textContent, text.getBoundingClientRect()]);
        texts.forEach(([words, box], index) => {
            if (box.left < frame.left || box.right > frame.right || box.bottom > frame.bottom) faults.push(`cut: ${words}`);
            for (const [others, other] of texts.slice(index + 1)) {
                const across = Math.min(box.right, other.right) - Math.max(box.left, other.left);
                const down = Math.min(box.bottom, other.bottom) - Math.max(box.top, other.top);
                if (across > 0 && down > box.height / 4) faults.push(`overlap: ${words} and ${others}`);
            }
        });
    }
    for (const table of document.querySelectorAll(".table")) {
        if (table.scrollWidth > table.clientWidth + 1) faults.push(`too wide: ${table.innerText.slice(0, 40)}`);
    }
    for (const cell of document.querySelectorAll("td")) {
        for (const text of [...cell.childNodes].filter(node => node.nodeType === Node.TEXT_NODE)) {
            for (const word of text.data.matchAll(/[A-Za-z]+|[가-힣]+/g)) {
                const range = new Range();
                range.setStart(text, word.index);
                range.setEnd(text, word.index + word[0].length);
                if (range.getClientRects().length > 1) faults.push(`broken word: ${word[0]}`);
            }
        }
    }
    for (const link of document.querySelectorAll("a[href^='#']")) {
        if (!document.getElementById(decodeURIComponent(link.hash.slice(1)))) faults.push(`dead link: ${link.hash}`);
    }
    if (/\\*\\*|\\|---|\\{\\{/.test(document.querySelector("main").innerText)) faults.push("markup shows as text");
    return faults;
}"""


def check(browser: Browser, path: Path, width: int) -> None:
    page = browser.new_page(viewport={"width": width, "height": 800})
    faults: list[str] = []
    requests: list[str] = []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error.message))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri())
    faults += page.evaluate(LAYOUT_FAULTS)
    assert (faults, requests) == ([], [path.as_uri()]), (path, width, faults, requests)
    assert page.locator("svg").count() >= FEWEST_CHARTS[path.name]
    page.close()


if __name__ == "__main__":
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path="/usr/bin/chromium")
        for census, language, name, pixels in itertools.product(sys.argv[1:], ("en", "ko"), FEWEST_CHARTS, (360, 1280)):
            check(chromium, Path(census, "report", language, name).resolve(), pixels)
    print("The reports are clean in the browser.")
