"""What each rule and each rival of the default earns: a script's score with that one turned off.

    python benches/ablation.py [--only REGEX] [--package FOLDER] ["SCRIPT ARGUMENTS" ...]

A script is any that scores the default, and whose last line sums that up. A rule is whatever the
source guards with `is_on`, which only a build with the feature `ablation` heeds.
"""

import argparse
import os
import re
import shlex
import subprocess
import sys
import tempfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def rules():
    source = "".join(path.read_text("utf-8") for path in sorted((ROOT / "src").rglob("*.rs")))
    return list(dict.fromkeys(re.findall(r'is_on\("([^"]+)"\)', source)))


def build(folder):
    """Unpacks a wheel with the switches into a folder."""
    options = ["--release", "--features", "infostream/ablation", "--out", folder]
    subprocess.run([sys.executable, "-m", "maturin", "build", *options], cwd=ROOT, check=True)
    with zipfile.ZipFile(next(Path(folder).glob("*.whl"))) as wheel:
        wheel.extractall(folder)
    return folder


def score(script, rule, package):
    variables = {"INFOSTREAM_WITHOUT": rule, "PYTHONPATH": package, "RAYON_NUM_THREADS": "1"}
    done = subprocess.run(
        [sys.executable, *shlex.split(script)],
        env=os.environ | variables,
        capture_output=True,
        text=True,
    )
    return (done.stdout or done.stderr).splitlines()[-1]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scripts", nargs="*", default=[str(ROOT / "benches/vectors.py")])
    parser.add_argument("--only", default="", help="the rules to turn off")
    parser.add_argument("--package", help="a folder that holds such a build already")
    args = parser.parse_args()

    chosen = ["nothing", *(rule for rule in rules() if re.search(args.only, rule))]
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        package = args.package or build(folder)
        for script in args.scripts:
            print(script)
            runs = [pool.submit(score, script, rule, package) for rule in chosen]
            for rule, run in zip(chosen, runs, strict=True):
                print(f"  without {rule:32} {run.result()}", flush=True)


if __name__ == "__main__":
    main()
