import logging

from profund import progress


def test_the_time_left_follows_the_average_pace_after_a_resumed_start(monkeypatch, caplog):
    clock = iter([0, 30, 60, 61, 90])
    monkeypatch.setattr(progress.time, "monotonic", lambda: next(clock))
    caplog.set_level(logging.INFO, "profund")
    with progress.showing("job") as advance:
        for step in (0.5, 0.19, 0.0, 0.01):
            advance(step)
    monkeypatch.undo()
    assert len(caplog.messages) == 3
    assert caplog.messages[-1] == "job: 70%, about 0:01:30 left"
