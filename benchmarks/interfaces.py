"""Every feature through each interface: `python -m benchmarks.interfaces [small] [large]`.

`small` is hmdb25k, and `large` ten times that with the sweat records. Homes are kept between runs,
as the large one takes over half an hour to make.
"""

import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import numpy as np
import torch

from benchmarks.common import (
    WORK,
    command,
    data_folder,
    hmdb25k_graph,
    kept_graph,
    recall_at_10,
    report,
)
from benchmarks.release import write_release
from medkg import CYPHER_RECIPES
from medkg.spaces.store.registry import find_space
from medkg.spaces.store.runs import Run
from tests.dashboard.browser import chromium, dashboard, enter

SMILES, QUESTION = "CCCCCCCCCCCC(=O)O", "Which diseases are linked to {}?"


def median_ms(call, arguments) -> float:
    """After one call that is not counted."""
    times = []
    for argument in [arguments[-1], *arguments[:-1]]:
        started = time.perf_counter()
        call(argument)
        times.append(time.perf_counter() - started)
    return 1000 * statistics.median(times[1:])


def sample(kg, kind: str, count: int) -> list[str]:
    every = sorted(kg.cypher(f"MATCH (n:{kind}) RETURN collect(n.id) AS ids")["ids"][0])
    return list(map(str, np.random.default_rng(1).choice(every, count, replace=False)))


def from_python(kg, ids: list[str]) -> None:
    run = Run(kg.home, find_space(kg._database, "default"))
    vectors = torch.nn.functional.normalize(run.vectors)

    def recall(keys) -> float:
        right = []
        for key in keys:
            cosines = np.delete((vectors @ vectors[run.rows[key]]).numpy(), run.rows[key])
            right.append(recall_at_10(kg.similar(key)["score"], cosines))
        return float(np.mean(right))

    report("Python: recall@10 of similar", recall(ids[100:]), at_least=0.98)
    report("Python: similar, ms", median_ms(kg.similar, ids[:100]), at_most=20)
    for kind in ("Disease", "Protein", "ChemicalClass", "Pathway"):
        others = sample(kg, kind, 200)
        report(f"  Recall@10 from a {kind}", recall(others), at_least=0.98)
    names, nearest = [kg.find(key).name for key in ids[:20]], CYPHER_RECIPES["Nearest entities"]
    report(
        "Cypher: nearest, ms",
        median_ms(lambda key: kg.cypher(nearest, {"id": key, "space": "default"}), ids[:50]),
    )
    for title, call, arguments in (
        ("search", kg.search, names),
        ("describe", kg.describe, ids[:20]),
        ("predict", lambda key: kg.predict(key, "has_disease"), ids[:6]),
        ("similar to a SMILES", lambda n: kg.similar(smiles="C" * n + SMILES), range(20)),
        ("a question in words", lambda name: kg.vqa.ask(QUESTION.format(name)), names),
    ):
        report(f"Python: {title}, ms", median_ms(call, arguments))
    started = time.perf_counter()
    kg.map()
    report("Python: the map, s", time.perf_counter() - started)


def from_the_command_line(kg, ids: list[str]) -> None:
    report(
        "CLI: similar, s",
        median_ms(lambda key: command(kg.home, "similar", key), ids[:6]) / 1000,
        at_most=1,
    )
    cohort = data_folder() / "cohorts" / "KIM_ADENOMAS_2020" / "mtb.tsv"
    for arguments in (
        ("cypher", "MATCH (n:Metabolite) RETURN count(n)"),
        ("predict", ids[0], "has_disease"),
        ("vqa", "ask", QUESTION.format("D-Glucose")),
        ("cohort", "fit", cohort, "--label", "Study.Group", "--control", "Control"),
        ("refresh", "--space", "default"),
    ):
        report(f"CLI: {arguments[0]}, s", command(kg.home, *arguments).seconds)


def until(condition) -> None:
    """Playwright's own waits soon look only twice a second, which would round every time up."""
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "the page never showed it"
        time.sleep(0.02)


def from_a_browser(kg, ids: list[str]) -> None:
    def search_and_open(page, key: str) -> tuple[float, float]:
        name, started = kg.find(key).name, time.perf_counter()
        enter(page, "Search by name, synonym or id", name)
        link = page.locator(f"td a[data-entity='{key}']").first
        last = page.get_by_text("Show all properties")  # of an entity's page
        until(lambda: not last.count() and link.is_visible())
        found = time.perf_counter()
        link.click()
        until(last.is_visible)
        return found - started, time.perf_counter() - found

    def open_map(_) -> None:
        page.get_by_role("link", name="Explore").click()
        until(page.get_by_label("Search by name, synonym or id").is_visible)
        page.get_by_role("link", name="Map", exact=True).click()
        until(page.locator(".legendtext").first.is_visible)

    def user(number: int) -> int:
        with chromium() as own:
            tab = own.new_page()
            tab.set_default_timeout(120_000)
            for key in ids[10 + 2 * number :][:2]:
                tab.goto(f"{address}/?entity={quote(key)}")
                tab.get_by_role("heading", name="Predicted links").wait_for()
            return tab.get_by_test_id("stException").count() + tab.get_by_role("alert").count()

    with dashboard(MEDKG_HOME=str(kg.home)) as (address, _):
        with chromium() as browser:
            page = browser.new_page(viewport={"width": 1400, "height": 900})
            page.goto(address)
            search_and_open(page, ids[8])
            searches, pages = zip(*(search_and_open(page, key) for key in ids[:7]), strict=True)
            report("Dashboard: search, s", statistics.median(searches), at_most=1)
            report("Dashboard: an entity's page, s", statistics.median(pages), at_most=1)
            report("  Water's, s", search_and_open(page, "HMDB0002111")[1], at_most=1)
            report("Dashboard: the cached map, s", median_ms(open_map, range(4)) / 1000, at_most=3)
        with ThreadPoolExecutor(8) as users:
            report("Errors among eight users at once", sum(users.map(user, range(8))), at_most=0)


def load_release(kg) -> None:
    if kg.search("", top=1).empty:
        release = write_release(data_folder(), WORK / "release.xml", copies=10)
        report("CLI: ingest, s", command(kg.home, "ingest", "hmdb", release).seconds, at_most=100)


def main(size: str) -> None:
    with hmdb25k_graph() if size == "small" else kept_graph("release") as kg:
        if size != "small":
            load_release(kg)
        if "default" not in set(kg.spaces.list()["name"]):
            done = command(kg.home, "embed", "--json")
            print(done.result)
            report("CLI: embed, s", done.seconds, at_most=600 if size == "small" else None)
            report("  Its peak memory, GB", done.peak_gb, at_most=8)
        ids = sample(kg, "Metabolite", 400)
        for measure in (from_python, from_the_command_line, from_a_browser):
            measure(kg, ids)


if __name__ == "__main__":
    for part in sys.argv[1:] or ("small", "large"):
        main(part)
