import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.tree import ExtraTreeRegressor

import careo
from careo.execution import pending as pending
from tests.execution.probes import Probe, assert_same, compare, fits, table, wait_until

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses signals")


@pytest.fixture(scope="module")
def client():
    """Two worker processes of two threads each."""
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=2,
            host="127.0.0.1",
            dashboard_address=None,
            worker_dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            silence_logs=50,
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


def test_every_port_is_on_this_machine_only(client):
    def addresses(server):
        sockets = server.http_server._sockets.values()
        return [server.listen_address.split("/")[-1].split(":")[0], *(each.getsockname()[0] for each in sockets)]

    found = [addresses(client.cluster.scheduler), *client.run(lambda dask_worker: addresses(dask_worker)).values()]
    assert {host for hosts in found for host in hosts} == {"127.0.0.1"}


def test_results_are_those_of_one_worker_and_the_data_is_sent_once(client, tmp_path, monkeypatch):
    monkeypatch.setattr(pending, "_CELLS_IN_A_BLOCK", 2_000)
    sent, scatter = [], client.scatter
    monkeypatch.setattr(client, "scatter", lambda data, **options: sent.append(1) or scatter(data, **options))
    models = {
        "probe": Probe(tmp_path / "log", seconds=0.005),
        "tree": ExtraTreeRegressor(),
        **careo.vary(Ridge(), alpha=[0.1, 10]),
    }
    result = compare(models, cv=None, executor=client, store=tmp_path / "run")
    assert len(sent) == 1
    assert len(set(fits(tmp_path / "log")) - {os.getpid()}) >= 2
    assert result.summary()["engine"]["Ridge(alpha=10)"] == "least-squares"
    assert_same(result, compare(models, cv=None, n_jobs=1))
    wait_until(lambda: not client.cluster.scheduler.tasks)


def test_tasks_in_flight_are_bounded(client, monkeypatch):
    most, submit = [], client.submit

    def counting(*arguments, **options):
        most.append(sum(state.status == "pending" for state in list(client.futures.values())))
        return submit(*arguments, **options)

    monkeypatch.setattr(client, "submit", counting)
    compare([Probe(seconds=0.06)], cv=40, executor=client)
    assert len(most) == 40
    assert max(most) <= 2 * 4


def test_faults_cost_one_split_and_no_worker(client):
    workers = set(client.nthreads())
    models = {fault: Probe(fault=fault) for fault in ("raise", "SIGSEGV", "hang")}
    result = compare(models, executor=client, timeout=2)
    assert [len(failure.splits) for failure in result.failures] == [1, 1, 1]
    assert [failure.message.split(":")[0] for failure in result.failures] == ["RuntimeError", "Crash", "Timeout"]
    assert set(client.nthreads()) == workers


def test_analyses_run_on_the_cluster(client, tmp_path):
    log = tmp_path / "log"
    analyses = [
        lambda **options: careo.bias_variance([Probe(log)], *table(), cv=2, **options),
        lambda **options: careo.optimism([Probe(log)], *table(), cv=2, replicates=4, **options),
        lambda **options: careo.learning_curve([Probe(log)], *table(), cv=2, sizes=[10, 20], **options),
        lambda **options: careo.simulate(
            [Probe(log)], truth=lambda X: X[:, 1], inputs=table()[0], noise_sd=1, replicates=8, **options
        ),
    ]
    for analysis in analyses:
        summary = analysis(executor=client, n_jobs=1).summary()
        assert os.getpid() not in fits(log)
        pd.testing.assert_frame_equal(summary, analysis(n_jobs=1).summary(), check_exact=True)
        assert fits(log)


def test_the_command_takes_a_schedulers_address(client, cli, tmp_path):
    X, y = table()
    pd.DataFrame(X[:, 1:], columns=list("abc")).assign(y=y).to_csv(tmp_path / "table.csv", index=False)
    command = ("compare", tmp_path / "table.csv", "--target", "y", "--model", "ridge", "--folds", 3, "--json")
    before = client.cluster.scheduler.n_tasks
    there = cli(*command, "--scheduler", client.scheduler.address)
    assert client.cluster.scheduler.n_tasks > before
    assert json.loads(there.out)["models"] == json.loads(cli(*command).out)["models"]


def test_a_closed_client_is_refused_but_spoils_no_earlier_result(client):
    with distributed.Client(client.scheduler.address, set_as_default=False) as brief:
        result = compare([Ridge()], executor=brief)
    assert list(result.add(["linear"]).scores()) == ["Ridge", "linear"]
    with pytest.raises(careo.InputError, match="client is closed"):
        compare([Ridge()], executor=brief)


def while_running(client, log, disturb):
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(compare, [Probe(log, seconds=0.1)], cv=40, executor=client)
        wait_until(lambda: log.exists() and len(log.read_text().split()) >= 8)
        disturb()
        assert not running.done()
        assert_same(running.result(), compare([Probe()], cv=40, n_jobs=1))


def test_data_that_the_cluster_has_lost_is_sent_again(client, tmp_path, monkeypatch):
    sent, scatter = [], client.scatter
    monkeypatch.setattr(client, "scatter", lambda data, **options: sent.append(scatter(data, **options)) or sent[-1])
    while_running(client, tmp_path / "log", lambda: client.cancel(sent[0]))
    assert len(sent) == 2


def test_a_worker_killed_midway_changes_nothing(client, tmp_path):
    victim = min(client.run(os.getpid).values())
    while_running(client, tmp_path / "log", lambda: os.kill(victim, signal.SIGKILL))


def test_an_adaptive_cluster_is_woken():
    here = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": "127.0.0.1:0"}
    quiet = {"scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"}, "silence_logs": 50}
    with distributed.LocalCluster(n_workers=0, processes=False, protocol="tcp", **here, **quiet) as cluster:
        cluster.adapt(minimum=0, maximum=1, interval="100ms", wait_count=50)
        with distributed.Client(cluster, set_as_default=False) as client:
            assert_same(compare("linear", executor=client), compare("linear"))
