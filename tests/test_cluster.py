import subprocess
import sys
import threading

import pytest

import asrkit
from asrkit.storage import digest


@pytest.fixture
def cluster(tmp_path):
    """A scheduler on loopback, and two worker processes."""
    from distributed import Client, LocalCluster

    with (
        LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as scheduler,
        Client(scheduler, set_as_default=False) as client,
    ):
        command = [
            sys.executable,
            "-m",
            "distributed.cli.dask_worker",
            scheduler.scheduler_address,
            "--host",
            "127.0.0.1",
        ]
        options = ["--nthreads", "1", "--no-nanny", "--no-dashboard", "--local-directory", str(tmp_path)]
        processes = [subprocess.Popen(command + options, stderr=subprocess.DEVNULL) for _ in range(2)]
        try:
            client.wait_for_workers(2, timeout=120)
            yield scheduler, processes
        finally:
            for process in processes:
                process.kill()
                process.wait()


def everything(corpus):
    model = asrkit.train(corpus, until="mono")
    recognizer = asrkit.load(model)
    fitted = asrkit.fit(corpus, model, "ridge")
    return (digest(model, fitted), list(recognizer.transcribe_corpus(corpus)), list(recognizer.align_corpus(corpus)))


def test_a_cluster_gives_the_local_results_though_a_worker_is_killed(cluster, toy_corpus, monkeypatch):
    monkeypatch.setattr("asrkit.training.sharding.SHARD_SECONDS", 80)
    corpus, (scheduler, processes), done = asrkit.read_corpus(toy_corpus), cluster, threading.Event()
    local = everything(corpus)

    def kill_midway():
        while scheduler.scheduler.n_tasks < 40 and not done.wait(0.01):
            pass
        processes[0].kill()

    threading.Thread(target=kill_midway, daemon=True).start()
    try:
        with asrkit.workers(scheduler=scheduler.scheduler_address):
            assert everything(corpus) == local
        assert processes[0].poll() is not None
    finally:
        done.set()
