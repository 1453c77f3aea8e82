"""`pytest notebooks` runs each notebook from the top, and leaves the stored copy alone."""

import os
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient


@pytest.mark.parametrize("path", sorted(Path(__file__).parent.glob("*.ipynb")), ids=lambda path: path.stem)
def test_it_is_stored_with_outputs_and_runs(path):
    notebook = nbformat.read(path, as_version=4)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert all(cell.execution_count for cell in code)
    if (
        "HYPERBAYES_DATA" not in os.environ
        and any("load(" in cell.source for cell in code)
        and path.stem != "quick-start"
    ):
        pytest.skip("the real data sets are absent: set HYPERBAYES_DATA to their folder")
    NotebookClient(notebook, resources={"metadata": {"path": path.parent}}).execute()
