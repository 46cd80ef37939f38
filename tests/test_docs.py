import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    pattern = re.compile(f"```{language}\n(.*?)```", re.S)
    return [block for page in PAGES for block in pattern.findall(page.read_text())]


@pytest.mark.parametrize("query", blocks("cypher"), ids=lambda query: "")
def test_every_query_finds_something(demo, query):
    assert len(demo.cypher(query, {"id": "HMDB0000122"}))


@pytest.mark.parametrize("code", blocks("python"), ids=lambda code: "")
def test_every_python_example_runs(demo, code):
    results = {}
    exec(code, results)
    assert all(
        len(results[name]) for name in {"neighbours", "diseases", "rows", "names"} & {*results}
    )


def test_every_search_command_prints_rows(demo, cli):
    lines = re.findall(
        r"^medkg ((?:similar|predict|cypher|vqa ask(?!.*--image)) .*)", "".join(blocks("sh")), re.M
    )
    assert lines
    for line in lines:
        status, output, errors = cli(*shlex.split(line, comments=True))
        assert (status, output.count("\n") > 2) == (0, True), (line, errors)


def test_links_lead_somewhere():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
            text = (page.parent / path if path else page).read_text(errors="replace")
            headings = {
                re.sub(r"[^\w-]", "", h.lower().replace(" ", "-"))
                for h in re.findall(r"^#+ (.*)", text, re.M)
            }
            assert not anchor or anchor in headings, (page.name, path, anchor)
