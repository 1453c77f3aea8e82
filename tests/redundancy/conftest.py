import pytest
from sklearn.datasets import make_blobs

from hyperbayes.redundancy import Task


@pytest.fixture(scope="session")
def blobs():
    """Three classes that lie far apart, so that a nearest neighbour is as accurate as its labels."""
    x, y = make_blobs(900, centers=[[0, 0], [9, 0], [0, 9]], random_state=0)
    return Task(x[:600], y[:600], x[600:], y[600:], name="blobs")
