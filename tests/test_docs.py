"""Every example in the manual runs, and the API page names every public name."""

import re
from importlib.util import find_spec
from pathlib import Path

import infostream as ist
import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLE = re.compile(r"(?:<!-- needs: (\w+) -->\n+)?```python\n(.*?)```", re.DOTALL)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if EXAMPLE.search(page.read_text("utf-8"))],
    ids=lambda page: page.name,
)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for needed, source in EXAMPLE.findall(page.read_text("utf-8")):
        if not needed or find_spec(needed):
            exec(compile(source, page.name, "exec"), names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_api_page_is_complete():
    page = (ROOT / "docs/api.md").read_text("utf-8")
    assert [name for name in ist.__all__ if not re.search(rf"`{name}\b", page)] == []
