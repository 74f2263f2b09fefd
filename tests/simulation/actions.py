"""The actions, as each of three deploys has them: plain, then labelled, then with a new parameter."""

import earmark
from simulation.world import current

CUSTOMERS = ["c1", "c1", "c2", "vip1"]


class Declined(Exception):
    pass


async def _send():
    call = earmark.current_call()
    world = current.get()
    world.refs[call.operation_id] = str(call.args["ref"]).strip()
    evidence = await world.shops[call.action].apply(call)
    if isinstance(evidence, earmark.NoEffect) and not evidence.keep_key:
        raise Declined
    return evidence


async def _first(ref: str | int, price: str):
    return await _send()


async def _with_note(ref: str | int, price: str, note: str | None = None):
    return await _send()


async def write_down(operation, call):
    """The work that follows a payment. The world keeps each outcome that it was told of."""
    world = current.get()
    await world.pause()
    if world.fault("failed callback"):
        raise TimeoutError
    world.written.add((operation.id, str(operation.state)))


def _order_of(ref):
    return f"o{int(ref) % 3}"


def _customer_of(ref):
    return CUSTOMERS[int(ref) % 4] if int(ref) % 3 else None


def _deploy(function, labelled):
    def declare(name, labels, **terms):
        terms |= {"labels": labels} if labelled else {}
        return earmark.action(name=name, cost="{price}", no_effect=Declined, **terms)(function)

    actions = {
        "pay": declare("pay", {"order": _order_of}, key="{ref}"),
        "order": declare(
            "order", {"order": _order_of, "customer": _customer_of}, key="{ref}", resource="item"
        ),
        "tip": declare("tip", {"order": _order_of}),
        "poll": declare("poll", {}, repeatable=True),
    }
    if labelled:
        actions["pay"].settled(write_down)
    return actions


DEPLOYS = [_deploy(_first, False), _deploy(_first, True), _deploy(_with_note, True)]
