"""Every example in the manual and the docstrings runs, and the reference has every public name."""

import doctest
import importlib
import pkgutil
import re
from importlib.util import find_spec
from pathlib import Path

import infostream as ist
import pytest
from matplotlib import pyplot

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLE = re.compile(r"(?:<!-- needs: (\w+) -->\n+)?```python\n(.*?)```", re.DOTALL)
MODULES = [module.name for module in pkgutil.walk_packages(ist.__path__, "infostream.")]
PUBLIC_MODULES = ["infostream", *(name for name in MODULES if "._" not in name)]


@pytest.fixture(autouse=True)
def _scratch_folder_and_figures(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pyplot.switch_backend("agg")
    yield
    pyplot.close("all")


def import_or_skip(name):
    if name == "infostream.spark":
        pytest.importorskip("pyspark")
    return importlib.import_module(name)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if EXAMPLE.search(page.read_text("utf-8"))],
    ids=lambda page: page.name,
)
def test_examples_run(page):
    names = {"__name__": "__main__"}
    for needed, source in EXAMPLE.findall(page.read_text("utf-8")):
        if not needed or find_spec(needed):
            exec(compile(source, page.name, "exec"), names)


@pytest.mark.parametrize("name", MODULES)
def test_docstring_examples_run(name):
    assert doctest.testmod(import_or_skip(name), verbose=False).failed == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("module", PUBLIC_MODULES)
def test_the_reference_lists_exactly_the_public_names(module):
    page = (ROOT / "docs/reference.md").read_text("utf-8")
    listed = re.findall(rf"^::: {re.escape(module)}\.(\w+)$", page, re.MULTILINE)
    assert set(listed) == set(import_or_skip(module).__all__) - {"__version__"}
