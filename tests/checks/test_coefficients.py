import numpy as np
import pandas as pd
import pytest

import hyperbayes as hb

# The worked example in Krippendorff (2011), "Computing Krippendorff's alpha-reliability".
CODERS = {"A": "123321412...", "B": "1233224125.3", "C": ".3332342251.", "D": "12332441251."}


def wide(columns, **options):
    table = pd.DataFrame({name: list(text) for name, text in columns.items()}).replace(".", None)
    return hb.Answers.from_wide(table, choices="shared", **options)


def test_three_pairs():
    values = hb.checks.agreement(wide({"a": "xxy", "b": "xyy"}))["value"]
    assert values.tolist() == pytest.approx([4 / 9, 1 / 3])


@pytest.mark.parametrize(("level", "alpha"), [("nominal", 0.743), ("ordinal", 0.815), ("interval", 0.849)])
def test_the_published_example(level, alpha):
    table = hb.checks.agreement(hb.Answers.from_long(wide(CODERS).to_frame().astype({"answer": int})), level=level)
    assert table.loc["krippendorff_alpha", "value"] == pytest.approx(alpha, abs=5e-4)
    assert "from 2 to 4 answers" in table.loc["fleiss_kappa", "note"]


def test_text_labels_need_an_order():
    answers = wide({name: text.translate(str.maketrans("12345", "ebadc")) for name, text in CODERS.items()})
    table = hb.checks.agreement(answers, level="ordinal", order=list("ebadc"))
    assert table["value"].iloc[0] == pytest.approx(0.815, abs=5e-4)
    with pytest.raises(ValueError, match="order="):
        hb.checks.agreement(answers, level="ordinal")


@pytest.mark.parametrize(
    ("columns", "reason"), [({"a": "xx", "b": "xx"}, "same label"), ({"a": "x.", "b": ".y"}, "two answers")]
)
def test_undefined_with_the_reason(columns, reason):
    table = hb.checks.agreement(wide(columns))
    assert np.isnan(table["value"]).all()
    assert table["note"].str.contains(reason).all()
