import hashlib
import io
import tarfile
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest

from hyperbayes.redundancy import EntityWorkers, load_task, loaders, read_tagged


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Replaces every download with those that the test puts on a loopback server."""
    monkeypatch.delenv("HYPERBAYES_DATA", raising=False)
    monkeypatch.setenv("HYPERBAYES_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(loaders, "DOWNLOADS", {})
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

        def put(file, content, sha256=None):
            digest = hashlib.sha256(content).hexdigest()
            (tmp_path / digest).write_bytes(content)
            loaders.DOWNLOADS[file] = f"http://127.0.0.1:{server.server_port}/{digest}", sha256 or digest

        yield put
        server.shutdown()


@pytest.mark.parametrize(
    ("name", "files", "coarse"),
    [
        ("cifar10", ["data_batch_2", "test_batch", "data_batch_1"], b""),
        ("cifar100", ["test", "train"], b"\x13"),
    ],
)
def test_cifar_is_downloaded_and_decoded(publish, name, files, coarse):
    image = np.random.default_rng(0).integers(256, size=(32, 32, 3), dtype=np.uint8)
    planes = b"".join(image[..., colour].tobytes() for colour in range(3))
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as archive:
        for file in files:
            labels = [1, 1] if "test" in file else [2, 3] if "2" in file else [0, 1]
            records = b"".join(coarse + bytes([label]) + planes for label in labels)
            member = tarfile.TarInfo(f"folder/{file}.bin")
            member.size = len(records)
            archive.addfile(member, io.BytesIO(records))
    publish(f"images/{name}.npz", content.getvalue())
    task = load_task(name)
    assert (task.y_train.tolist(), task.y_test.tolist()) == (list(range(2 * len(files) - 2)), [1, 1])
    np.testing.assert_array_equal(task.x_train[1], image)


def test_text_is_downloaded_and_checked(publish):
    publish("ner/bc5cdr/train.txt.gz", b"Tea\tB-Chemical\nhelps\tO\n\n")
    publish("ner/bc5cdr/test.txt.gz", b"Flu\tB-Disease\n", sha256="0" * 64)
    with pytest.raises(ValueError, match="could not be downloaded"):
        load_task("bc5cdr")
    publish("ner/bc5cdr/test.txt.gz", b"Flu\tB-Disease\n")
    assert load_task("bc5cdr").x_train == [["Tea", "helps"]]


def test_without_a_download_the_error_names_the_files(publish):
    with pytest.raises(ValueError, match=r"HYPERBAYES_DATA.*conll2003/train.txt.gz and ner/conll2003/test"):
        load_task("conll2003")
    with pytest.raises(ValueError, match=r"conll2003-crowd/answers.txt.gz.*BetaWorkers"):
        EntityWorkers.conll()


def test_reuters_text_has_no_download():
    assert not any("conll" in file for file in loaders.DOWNLOADS)


def test_the_four_column_layout_is_read(tmp_path):
    (tmp_path / "f").write_bytes(b"-DOCSTART- -X- O O\r\n\r\nAda NNP B-NP B-PER\r\n\r\n\r\n. . O O")
    assert read_tagged(tmp_path / "f") == ([["Ada"], ["."]], [["B-PER"], ["O"]])


def test_an_unknown_name_lists_the_tasks():
    with pytest.raises(ValueError, match="mnist, cifar10"):
        load_task("MNIST-M")


def test_the_real_tasks_have_the_papers_classes(real_data, monkeypatch):
    monkeypatch.setattr(loaders, "DOWNLOADS", {})
    assert [len(load_task(name).classes) for name in loaders.TASKS] == [10, 10, 100, 9, 5]
