"""The mark for tests that start a cluster or compile the package.

Once asked for, they fail rather than skip.
"""

import os

import pytest

integration = pytest.mark.skipif(
    "INFOSTREAM_INTEGRATION" not in os.environ,
    reason="starts Spark, a Dask cluster or a release build; run make test-integration",
)
