import threading

from funcform.widgets.idle import IdleWork


def test_the_latest_owner_goes_first_and_new_work_cancels_old(monkeypatch):
    monkeypatch.setattr("funcform.widgets.idle.running_kernel", lambda: True)
    first, second, done, finished = IdleWork(), IdleWork(), [], threading.Event()
    first.start([lambda: done.append("first"), finished.set])
    second.start([lambda: done.append("cancelled")])
    second.start([lambda: 1 / 0, lambda: done.append("second")], [lambda: done.append("urgent")])
    assert finished.wait(10)
    assert done == ["urgent", "second", "first"]
