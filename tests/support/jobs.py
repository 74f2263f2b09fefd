"""A small shop: a workflow that restocks an item, and an action that buys."""

import threading
import time
from contextlib import contextmanager

import earmark


def shop(ledger, version=1, approve_above=None, **workflow):
    ledger.set_budget(
        "purchasing",
        limits=["1000 USD"],
        spenders=["buyer"],
        approvers=["dana"],
        approve_above=approve_above,
    )
    ledger.set_workflow(
        "restock", actor="buyer", budget="purchasing", sources=["inventory"], **workflow
    )
    ledger.set_resource("item", version=version)


def send(ledger, id, version=None, position=None, **fields):
    """Deliver an event: about the item if it has a version."""
    about = {} if version is None else {"resource": "item", "version": version}
    event = earmark.Event(id=id, **{"workflow": "restock", **about, **fields})
    return ledger.deliver("inventory", event, position=position)


def buying(receiver):
    """An action that pays `receiver`, and can look a payment up there."""

    @earmark.action(cost="{amount} USD", key="{order}")
    def buy(order: str, amount: int = 10):
        return receiver.apply(earmark.current_call())

    buy.lookup(receiver.lookup)
    return buy


def work(ledger, function, *others, **options):
    """Drain, with `function` as the workflow's handler."""
    if not isinstance(function, earmark.Handler):
        function = earmark.handler("restock")(function)
    earmark.Worker(ledger, [function, *others], **options).drain()


def standing(ledger, job_id):
    job = ledger.job(job_id)
    return job.state, job.attempts


def until(condition, seconds=60):
    give_up = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < give_up, "The condition never held."
        time.sleep(0.03)
    return value


@contextmanager
def running(worker):
    thread = threading.Thread(target=worker.run, daemon=True)
    thread.start()
    try:
        yield thread
    finally:
        if thread.is_alive():
            worker.stop(0)
        thread.join(60)
        assert not thread.is_alive()
