import pandas as pd
import pytest

import hyperbayes as hb


@pytest.fixture(scope="session")
def always_x():
    """Ten balanced questions: a, b and c are always right, and d always says x."""
    truth = list("xy" * 5)
    return hb.Answers.from_wide(pd.DataFrame({"a": truth, "b": truth, "c": truth, "d": "x"}))
