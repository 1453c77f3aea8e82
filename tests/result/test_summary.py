import pandas as pd

import hyperbayes as hb

WIDE = pd.DataFrame({"<b>": list("xxy"), "$a$": list("xyy"), "c": list("yxy")})


def test_a_fit_prints_what_it_found():
    fit = hb.fit(hb.Answers.from_wide(WIDE), hb.MajorityVote(), gold={0: "y"})
    assert repr(fit).splitlines() == [
        "Fit of MajorityVote by vote: 9 answers by 3 workers to 3 questions",
        "  gold       1 question held fixed",
        "  labels     mean vote share 0.89; 1 of 3 below 0.9; 1 against the majority",
        "  workers    accuracy 0.33 to 1.00 (median 0.67); highest: 'c', '<b>', '$a$'",
    ]


def test_in_a_notebook_ids_stay_text():
    fit = hb.fit(hb.Answers.from_wide(WIDE), hb.GLAD(), method="map")
    html = fit._repr_html_()
    assert "&lt;b&gt;" in html
    assert html.count("<b>") == 1
    assert "Converged" in html
    assert "Normal(mu=1, sigma=1)" in fit.model._repr_html_()
