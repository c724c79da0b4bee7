import os
import signal

import pytest

from benchmarks import kills
from tests.execution.probes import assert_same, wait_until

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses signals")


def test_a_run_that_is_killed_and_interrupted_ends_as_an_unbroken_one(tmp_path):
    splits, in_flight = 40, 0
    for sent, n_jobs in ((signal.SIGKILL, 2), (signal.SIGINT, 2), (signal.SIGKILL, 1)):
        enough = kills.fits_begun(tmp_path) + 5
        process = kills.start(tmp_path, splits, n_jobs, neighbours=False)
        wait_until(lambda enough=enough: kills.fits_begun(tmp_path) >= enough)
        process.send_signal(sent)
        # The workers share its standard error, so this also shows that none is left behind.
        _, errors = process.communicate(timeout=120)
        assert process.returncode == -sent
        assert errors.count(b"KeyboardInterrupt") == (sent == signal.SIGINT)
        in_flight += n_jobs
    resumed = kills.run(splits, tmp_path / "log", neighbours=False, store=tmp_path / "run")
    assert_same(resumed, kills.run(splits, neighbours=False, n_jobs=1))
    assert splits <= kills.fits_begun(tmp_path) <= splits + in_flight
    assert set(kills.fits_stored(tmp_path).values()) == {1}
