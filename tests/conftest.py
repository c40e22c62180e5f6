import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


@pytest.fixture
def rng():
    return np.random.default_rng(2027)


@pytest.fixture(scope="session")
def public_data():
    """The folder of public data sets, which are not part of this repository."""
    if "INFOSTREAM_DATA" not in os.environ:
        pytest.skip("INFOSTREAM_DATA does not name the folder of public data")
    return Path(os.environ["INFOSTREAM_DATA"])
