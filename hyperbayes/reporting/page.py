"""`hb.report`: the sections, set in the page's template."""

from __future__ import annotations

import base64
import hashlib
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

import jinja2

from hyperbayes.answers.summary import headline
from hyperbayes.output import FilePath, atomic_path
from hyperbayes.posterior import checked
from hyperbayes.reporting.sections import sections
from hyperbayes.result import Fit, summary

if TYPE_CHECKING:
    from hyperbayes.scoring import Truth


def report(fit: Fit, path: FilePath, *, truth: Truth | None = None, title: str | None = None) -> Path:
    """Write a fit as one HTML page that needs no network and no other file, and return its path.

    Parameters
    ----------
    truth
        True answers by question. They add scores, calibration and each worker's observed accuracy.
    title
        The page's heading. By default, the model and the method.

    Examples
    --------
    >>> import hyperbayes as hb, pathlib, tempfile
    >>> fit = hb.fit(hb.simulate.few_experts().answers, hb.MajorityVote())
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     "400 answers" in hb.report(fit, pathlib.Path(folder, "report.html")).read_text("utf-8")
    True
    """
    fit = checked(fit)
    template, script = (files(__package__).joinpath(name).read_text("utf-8") for name in ("page.html", "tables.js"))
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    page = environment.from_string(template).render(
        title=title or summary.title(fit),
        headline=headline(fit.answers),
        problems=fit.diagnostics.problems,
        sections=sections(fit, truth),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    with atomic_path(path) as temporary:
        temporary.write_bytes(page.encode(errors="backslashreplace"))
    return Path(path).expanduser()
