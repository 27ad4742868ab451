import pytest

from reviewer.jobs import Job, JobQueue


class Panic(BaseException):
    pass


@pytest.mark.parametrize("error", [Panic(), SystemExit(1)])
def test_a_job_that_ends_in_any_way_is_reported_and_never_taken_for_done(qtbot, error):
    def work(progress):
        raise error

    done, queue = [], JobQueue()
    queue.submit(Job("", work, done.append, done.append))
    with pytest.raises(RuntimeError) as raised:
        queue.drain()
    assert raised.value.__cause__ is error
    assert not done
    assert not queue.jobs
