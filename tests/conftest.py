import os
from pathlib import Path

import pytest

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"
if SHARED_DATA.is_dir():
    os.environ.setdefault("HYPERBAYES_DATA", str(SHARED_DATA))


@pytest.fixture(scope="session")
def real_data():
    """The folder of real data sets."""
    if "HYPERBAYES_DATA" not in os.environ:
        pytest.skip("the real data sets are absent: set HYPERBAYES_DATA to their folder")
    return Path(os.environ["HYPERBAYES_DATA"])
