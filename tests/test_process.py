"""Settings of the whole process, and limits on its memory."""

import math
import subprocess
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest
from small_runs import small_run
from threadpoolctl import threadpool_info

from uflviz import memory, process
from uflviz.errors import InputError


def blas_threads():
    return [each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"]


@pytest.mark.parametrize(
    ("change", "look"),
    [
        (process.single_threaded_blas, blas_threads),
        (process.quiet_readers, lambda: list(warnings.filters)),
    ],
)
def test_the_last_thread_to_leave_undoes_the_change_whichever_made_it(change, look):
    process.thread_count()
    before, first, second = look(), change(), change()
    with ThreadPoolExecutor(1) as one, ThreadPoolExecutor(1) as other:
        one.submit(first.__enter__).result()
        changed = look()
        other.submit(second.__enter__).result()
        one.submit(first.__exit__, None, None, None).result()
        assert look() == changed
        other.submit(second.__exit__, None, None, None).result()
        assert look() == before
        with change():
            assert look() == changed


def test_training_in_a_thread_pool_leaves_blas_as_it_was():
    runs, together = [small_run("sparse-autoencoder") for _ in range(3)], threading.Barrier(3)
    before = blas_threads()
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda run: (together.wait(), run.train()), runs))
        assert blas_threads() == before


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces these limits")
@pytest.mark.parametrize(("kind", "flag"), [("AS", "-v"), ("DATA", "-d")])
def test_the_limit_of_memory_respects_the_processs_own(kind, flag):
    program = (
        "import resource; from uflviz.memory import require_memory\n"
        f"resource.setrlimit(resource.RLIMIT_{kind}, (10**9, 10**9))\n"
        "require_memory(0.4e9, 'Less', ''); require_memory(0.6e9, 'More', '')"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "More would need 0.6 GB" in done.stderr and f"(ulimit {flag}), 0.5 GB" in done.stderr


@pytest.mark.parametrize(
    ("line", "files", "limit"),
    [
        ("0::/", {"memory.max": "400000000\n"}, 4e8),
        ("0::/job/step", {"job/step/memory.max": "max", "job/memory.max": "400000000"}, 4e8),
        ("4:memory:/docker/abc", {"memory/memory.limit_in_bytes": "400000000"}, 4e8),
        ("0::/", {"memory.max": "max\n"}, math.inf),
    ],
)
def test_the_limit_of_memory_respects_the_containers(tmp_path, monkeypatch, line, files, limit):
    for name, text in {"own": f"1:cpu:/\n{line}\n", **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(memory, "_OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(memory, "_CGROUP_ROOT", tmp_path)
    monkeypatch.setattr(memory, "_container_limit", memory._container_limit.__wrapped__)
    assert memory._container_limit() == limit
    if limit < math.inf:
        with pytest.raises(InputError, match=r"half of this container's memory, 0\.2 GB"):
            memory.require_memory(3e8, "This", "")
