import subprocess
import sys
import threading

import pytest
from click.testing import CliRunner

import asrkit
from asrkit._core.parallel import parallel_map
from asrkit.cli import main


@pytest.fixture
def cluster(tmp_path):
    """A scheduler on loopback, and two worker processes."""
    from distributed import Client, LocalCluster

    with (
        LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as scheduler,
        Client(scheduler, set_as_default=False) as client,
    ):
        command = [sys.executable, "-m", "distributed.cli.dask_worker", scheduler.scheduler_address]
        options = ["--host=127.0.0.1", "--nthreads=1", "--no-nanny", "--no-dashboard", "--local-directory", tmp_path]
        processes = [subprocess.Popen(command + options, stderr=subprocess.DEVNULL) for _ in range(2)]
        try:
            client.wait_for_workers(2, timeout=120)
            yield scheduler, processes
        finally:
            for process in processes:
                process.kill()
                process.wait()


def written(output, *arguments):
    result = CliRunner().invoke(main, list(map(str, [*arguments, "-o", output])))
    assert result.exit_code == 0, result.output
    return (output / "model.json" if output.is_dir() else output).read_text()  # it names arrays by their content


def test_each_command_gives_the_local_result_though_a_worker_is_killed(cluster, toy_corpus, tmp_path, monkeypatch):
    monkeypatch.setattr("asrkit.training.data.sharding.SHARD_SECONDS", 80)
    (scheduler, processes), done = cluster, threading.Event()

    def kill_midway():
        while scheduler.scheduler.n_tasks < 40 and not done.wait(0.01):
            pass
        processes[0].kill()

    threading.Thread(target=kill_midway, daemon=True).start()
    model = ["--model", tmp_path / "train"]
    listening = [*model, "--format", "json"]
    asrkit.Model.load().front_end.content.tofile(encoder := tmp_path / "encoder.onnx")
    commands = {
        "train": ["--until", "mono"],
        "fit": [*model, "--units", 64],
        "fit encoder": [*model, "--encoder", encoder, "--no-copies", "--units", 32, "--passes", 2],
        "decode": listening,
        "align": listening,
    }
    try:
        for name, options in commands.items():
            command, before = [name.split()[0], toy_corpus, *options], scheduler.scheduler.n_tasks
            local = written(tmp_path / name, *command)
            assert written(tmp_path / f"remote-{name}", *command, "--scheduler", scheduler.scheduler_address) == local
            assert scheduler.scheduler.n_tasks > before + 2
        assert processes[0].poll() is not None
    finally:
        done.set()


def test_a_lost_scheduler_is_an_error():
    from distributed import LocalCluster

    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as scheduler:

        def tasks():
            yield 1
            scheduler.close()
            yield 2

        with (
            pytest.raises(asrkit.AsrkitError, match="connection to the scheduler was lost"),
            asrkit.workers(scheduler=scheduler.scheduler_address),
        ):
            list(parallel_map(abs, tasks(), ""))
