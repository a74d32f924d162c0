import csv
import errno
import io
import signal
import subprocess
import sys

import pytest

from ensemble.core.errors import MissingExtraError, import_extra
from ensemble.core.files import replacing
from ensemble.core.text import as_csv, printable
from ensemble.jit.threads import cores, spread


def test_a_full_disk_leaves_the_previous_file_whole(tmp_path, monkeypatch):
    def no_space(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    path = tmp_path / "model"
    path.write_text("before")
    monkeypatch.setattr("os.fsync", no_space)
    with pytest.raises(OSError, match="model"), replacing(path) as stream:
        stream.write(b"after")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["before"]


def test_a_kill_while_saving_leaves_the_previous_file_whole(tmp_path):
    path = tmp_path / "model"
    path.write_text("before")
    program = f"""
import os
from ensemble import DecisionStump, save_model
os.fsync = lambda descriptor: os.kill(os.getpid(), 9)
save_model(DecisionStump().fit([[1], [2]], [0, 1]), {str(path)!r})"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == -signal.SIGKILL
    assert path.read_text() == "before"


def test_text_stays_text():
    assert as_csv([["=1+1", "@x", "-1", "+2.5", "-a", -1, None, float("nan")]]) == "'=1+1,'@x,-1,+2.5,'-a,-1,,\n"
    assert printable("é\x1b[2J") == "é\\x1b[2J"


def test_an_error_in_any_thread_reaches_the_caller():
    assert spread(lambda item: item * 2, 5, 2) == [0, 2, 4, 6, 8]
    with pytest.raises(ZeroDivisionError):
        spread(lambda item: 1 / (item - 3), 6, 2)


def test_a_missing_extra_says_how_to_install_it():
    with pytest.raises(MissingExtraError, match=r'pip install "\.\[onnx\]"'):
        import_extra("no_such_module", "onnx")


def test_the_next_save_removes_the_draft_of_a_killed_one_but_not_of_a_live_one(tmp_path):
    (tmp_path / ".model.0123abcd.part").write_text("half")
    with replacing(tmp_path / "model") as slow:
        slow.write(b"slow")
        slow.flush()
        with replacing(tmp_path / "model") as quick:
            quick.write(b"quick")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["slow"]


def test_a_carriage_return_stays_inside_its_cell():
    assert list(csv.reader(io.StringIO(as_csv([["a\rb", "c"]]), newline=""))) == [["a\rb", "c"]]


@pytest.mark.parametrize(("variable", "expected"), [("", 3), ("2", 2), ("8", 3)])
def test_cores_are_counted_within_a_quota(monkeypatch, variable, expected):
    monkeypatch.setattr("joblib.cpu_count", lambda: 3)
    monkeypatch.setattr("os.sched_getaffinity", lambda process: range(32), raising=False)
    monkeypatch.setenv("NUMBA_NUM_THREADS", variable)
    assert cores.__wrapped__() == expected
