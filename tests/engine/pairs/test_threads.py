import threading

import pytest

from engine.errors import Cancelled, PairdeskError
from engine.pairs.threads import attended, together
from engine.progress import silent


def test_cancelling_does_not_wait_for_work_that_reports_nothing():
    started, released, workers = threading.Event(), threading.Event(), []

    def work():
        workers.append(threading.current_thread())
        started.set()
        released.wait()

    def cancel(stage, done):
        if started.is_set():
            raise Cancelled

    with pytest.raises(Cancelled):
        attended("Fitting", cancel, work)
    assert workers[0].is_alive()
    released.set()
    workers[0].join()


def test_the_first_work_s_mistake_is_the_one_reported():
    def fail(message):
        raise PairdeskError(message)

    with pytest.raises(PairdeskError, match="first"):
        together("Reading", silent, lambda: fail("first"), lambda: fail("second"))
