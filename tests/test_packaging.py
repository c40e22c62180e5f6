"""Each kind of package installs afresh outside the checkout, and runs the README's example."""

import os
import re
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest
from opt_in import integration

pytestmark = integration

ROOT = Path(__file__).resolve().parents[1]


def run(*command, cwd=ROOT, **variables):
    environment = {
        name: value
        for name, value in os.environ.items()
        if name not in ("PYTHONPATH", "PYO3_PYTHON")
    }
    done = subprocess.run(
        command, cwd=cwd, env=environment | variables, capture_output=True, text=True, timeout=1200
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def built(tmp_path_factory, *command, **variables):
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "maturin", *command, "--out", folder, **variables)
    [package] = folder.iterdir()
    return package


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built as ``make wheel`` builds it, so that nothing is compiled again."""
    options = "--release", "--locked", "--interpreter", sys.executable
    return built(tmp_path_factory, "build", *options, PYO3_PYTHON=sys.executable)


@pytest.fixture(scope="module")
def sdist(tmp_path_factory):
    return built(tmp_path_factory, "sdist")


@pytest.fixture
def repository():
    """The last commit, without any change since."""
    return f"git+{ROOT.as_uri()}"


@pytest.fixture(scope="module")
def quick_build(tmp_path_factory):
    """Cargo's settings for the source installs. The wheel is the one that is optimized.

    They share their compiled dependencies, and nothing with the checkout, whose build would pass
    for theirs.
    """
    return {
        "CARGO_TARGET_DIR": str(tmp_path_factory.mktemp("target")),
        "CARGO_PROFILE_RELEASE_OPT_LEVEL": "0",
        "CARGO_PROFILE_RELEASE_LTO": "off",
        "CARGO_PROFILE_RELEASE_CODEGEN_UNITS": "16",
    }


def test_the_wheel_serves_every_python_from_3_11_and_carries_its_types(wheel):
    assert "-cp311-abi3-" in wheel.name
    with zipfile.ZipFile(wheel) as archive:
        names = set(archive.namelist())
    sources = {path.relative_to(ROOT / "python").as_posix() for path in ROOT.glob("python/**/*.py")}
    assert sources | {"infostream/py.typed", "infostream/_native.pyi"} <= names
    assert any(name.endswith("licenses/LICENSE") for name in names)


def test_the_sdist_has_the_lock_file_and_nothing_compiled(sdist):
    with tarfile.open(sdist) as archive:
        paths = [Path(name) for name in archive.getnames()]
    assert "Cargo.lock" in {path.name for path in paths}
    assert not {".so", ".pyd", ".pyc"} & {path.suffix for path in paths}


@pytest.mark.parametrize("source", ["wheel", "sdist", "repository"])
def test_a_fresh_install_runs_the_readme_example(request, source, tmp_path, quick_build):
    example = re.search(
        r"^```python\n(.*?)^```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL | re.MULTILINE
    )
    assert example, "README.md has no Python example"
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    python = tmp_path / "venv" / ("Scripts" if os.name == "nt" else "bin") / "python"
    run(
        python,
        "-m",
        "pip",
        "install",
        request.getfixturevalue(source),
        cwd=tmp_path,
        **quick_build,
    )

    location = run(python, "-c", "import infostream; print(infostream.__file__)", cwd=tmp_path)
    assert Path(location.strip()).is_relative_to(tmp_path)
    run(python, "-W", "error", "-c", example[1], cwd=tmp_path)


def test_the_crate_works_from_rust_alone():
    assert "pyo3" not in run("cargo", "tree", "--locked", "--package", "infostream")
    printed = run("cargo", "run", "--locked", "--quiet", "--example", "stream")
    truth, *estimates = map(float, re.findall(r"(-?\d+\.\d+) nats", printed))
    assert estimates == pytest.approx([truth] * 3, abs=0.02)
    run("cargo", "doc", "--locked", "--no-deps")
