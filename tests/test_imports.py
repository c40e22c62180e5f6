"""What importing the package loads, and what a missing extra says."""

import subprocess
import sys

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
