"""Times ``import infostream`` in new processes that have already imported numpy.

python benches/import_time.py
"""

import os
import statistics
import subprocess
import sys
import tempfile

SCRIPT = (
    "import numpy, time; start = time.perf_counter(); import infostream; "
    "print(time.perf_counter() - start)"
)


def main():
    # pip compiles the bytecode when it installs. Here the first run does, and is left out.
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"PYTHONPYCACHEPREFIX": cache, "PYTHONDONTWRITEBYTECODE": ""}
        _, *times = (
            float(subprocess.check_output([sys.executable, "-c", SCRIPT], env=environment))
            for _ in range(16)
        )
    print(
        "import infostream, beyond numpy: "
        f"median {1e3 * statistics.median(times):.1f} ms of {len(times)} runs"
    )


if __name__ == "__main__":
    main()
