"""What the package and its modules import, and what a missing extra says."""

import ast
import graphlib
import re
import subprocess
import sys
from importlib.util import resolve_name
from pathlib import Path

import infostream
import pytest


def python(source):
    return subprocess.run(
        [sys.executable, "-c", source], capture_output=True, text=True, timeout=120
    )


def test_importing_the_package_loads_only_numpy_and_the_standard_library():
    done = python(
        "import sys, numpy; before = set(sys.modules); import infostream\n"
        "print(*{name.partition('.')[0] for name in set(sys.modules) - before} "
        "- sys.stdlib_module_names - {'numpy'})"
    )
    assert done.stdout.split() == ["infostream"], done.stderr


@pytest.mark.parametrize(
    ("module", "needed", "package"),
    [
        ("sklearn", "sklearn", "scikit-learn"),
        ("dask", "dask", "dask"),
        ("spark", "pyspark", "pyspark"),
    ],
)
def test_a_missing_extra_gives_the_command_that_installs_it(module, needed, package):
    done = python(f"import sys; sys.modules[{needed!r}] = None; import infostream.{module}")
    assert done.stderr.splitlines()[-1].endswith(
        f"infostream.{module} needs {package}: pip install {package}"
    )


def imported_modules(path, package, modules):
    """Those that a file imports anywhere, even inside a function or only for its types."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), package)
            for alias in node.names:
                member = f"{source}.{alias.name}"
                yield member if member in modules else source


@pytest.mark.parametrize("depth", [None, 2], ids=["modules", "packages"])
def test_no_import_goes_in_a_circle(depth):
    root = Path(infostream.__file__).parents[1]
    paths = [*root.glob("infostream/**/*.py"), *root.glob("infostream/*.pyi")]
    dotted = {path: ".".join(path.relative_to(root).with_suffix("").parts) for path in paths}
    modules = {name.removesuffix(".__init__"): path for path, name in dotted.items()}

    def unit(module):
        return ".".join(module.split(".")[:depth])

    imports = graphlib.TopologicalSorter()
    for module, path in modules.items():
        package = dotted[path].rpartition(".")[0]
        needed = modules.keys() & set(imported_modules(path, package, modules))
        imports.add(unit(module), *set(map(unit, needed)) - {unit(module)})

    order = list(imports.static_order())  # raises CycleError, with the circle
    assert order.index("infostream._native") < order.index("infostream")


def test_no_folder_of_the_core_imports_from_below():
    """src/lib.rs lists the modules in paragraphs, from the lowest layer up."""
    source = Path(__file__).parents[1] / "src"
    paragraphs = (source / "lib.rs").read_text("utf-8").split("\n\n")
    layers = {
        name: layer
        for layer, paragraph in enumerate(paragraphs)
        for name in re.findall(r"^(?:pub )?mod (\w+);", paragraph, re.MULTILINE)
    }
    assert {"linalg", "regression", "plan", "stream"} <= layers.keys()

    for path in set(source.rglob("*.rs")) - {source / "lib.rs"}:
        own = path.relative_to(source).parts[0].removesuffix(".rs")
        code = path.read_text("utf-8").partition("#[cfg(test)]\nmod tests {")[0]
        used = set(re.findall(r"crate::(\w+)", code)) & layers.keys()
        if own in layers and path.name != "tests.rs":
            assert all(layers[name] <= layers[own] for name in used), (path, used)
