"""The page in headless Chromium: from a press of a button to the frame that shows the answer."""

import shutil
from pathlib import Path
from statistics import median

import msgspec
from playwright.sync_api import sync_playwright

from app.parsing import problem_to_json
from benchmarks.interfaces.inputs import ROUNDS, cell, problem_of
from benchmarks.scoring import table

BROWSERS = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]
PRESS = """async (value) => {
  const [answer, stop] = ["#answer", "#stop"].map((name) => document.querySelector(name));
  const frame = () => new Promise(requestAnimationFrame);
  const change = () => new Promise((done) => new MutationObserver(done).observe(stop, { attributes: true }));
  await new Promise((done) => setTimeout(done, 300));
  performance.clearResourceTimings();
  const began = performance.now();
  document.querySelector(`#problem button[value=${value}]`).click();
  do await change(); while (answer.hidden || !stop.hidden);
  await frame();
  const [request] = performance.getEntriesByType("resource").filter(({ name }) => name.endsWith("/solve"));
  return [request?.duration, performance.now() - began];
}"""


def find_browser() -> str | None:
    return next(filter(None, map(shutil.which, BROWSERS)), None)


def page_table(url: str, folder: Path) -> str:
    rows = []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=find_browser(), args=["--disable-gpu"]).new_page()
        page.goto(url)
        for size in ROUNDS:
            problem, path = problem_of(size), folder / f"{size}.json"
            path.write_bytes(msgspec.json.encode(problem_to_json(problem) | {"memory": "off"}))
            page.set_input_files("#file", path)
            page.get_by_text(f"{problem.n:,} variables").wait_for()
            solves, jobs = ([page.evaluate(PRESS, button) for _ in range(3)] for button in ("solve", "job"))
            times = [*map(median, zip(*solves, strict=True)), median(shown for _, shown in jobs)]
            rows.append([size, *map(cell, times)])
    return table(["Input", "The browser's request", "Solve", "Run as a job"], rows)
