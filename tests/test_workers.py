import threading

import pytest

from profund.workers import Workers


def test_results_keep_their_order_when_a_later_item_finishes_first():
    second_done = threading.Event()

    def work(item):
        assert second_done.wait(30) if item == 0 else second_done.set() is None
        return item

    assert list(Workers(2).map(work, [0, 1])) == [0, 1]


def test_progress_follows_cost_and_share():
    steps = []
    list(Workers(2, steps.append).share(0.5).map(str, [3, 0, 4], cost=lambda item: item))
    assert steps == pytest.approx([3 / 16, 1 / 16, 4 / 16])


def test_an_empty_job_is_complete():
    steps = []
    assert list(Workers(1, steps.append).map(str, [])) == []
    assert steps == [1]


def test_a_failure_reaches_the_caller_and_leaves_no_thread():
    before = set(threading.enumerate())
    with pytest.raises(ZeroDivisionError):
        list(Workers(2).map(lambda item: 1 / item, [1, 0, 2]))
    assert set(threading.enumerate()) <= before
