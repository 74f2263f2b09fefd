"""One history: a storm of actors and faults, and then a calm in which all must settle."""

import logging
import traceback
from contextlib import contextmanager

from earmark.spending.due import release_expired
from simulation.audit_work import FINAL
from simulation.books import Broken, expect, micros
from simulation.policy import is_under
from simulation.seeding import seeded
from simulation.workers import Cast
from simulation.world import World

TURNS = [50, 90, 160]
ACTORS = {
    "agent": 5,
    "buyer": 5,
    "repeater": 3,
    "dispatcher": 2,
    "approver": 2,
    "objector": 1,
    "reconciler": 3,
    "resolver": 2,
    "refunder": 1,
    "source": 7,
    "worker": 7,
    "operator": 1,
    "owner": 1,
    "censor": 1,
    "governor": 2,
    "timekeeper": 4,
    "forger": 0.1,
}
NEWER_ACTORS = {
    "legislator": 3,
    "crowd": 1.5,
    "patron": 2,
    "sceptic": 0.7,
    "freezer": 0.5,
    "returner": 1,
    "eraser": 1,
    "clearer": 1,
    "reverser": 2,
    "bookkeeper": 1.5,
    "messenger": 0.5,
    "deployer": 1,
    "landlord": 0.5,
}
"""Those who need format 2."""
_JOBS = "source", "worker", "operator", "owner", "landlord"
_ONLY_JOBS = [*_JOBS, "censor", "timekeeper", "reconciler", "resolver", "approver"]
CASTS = [
    [*ACTORS, "landlord"],
    _ONLY_JOBS,
    [name for name in ACTORS | NEWER_ACTORS if name not in _JOBS],
    [*NEWER_ACTORS.keys() - _JOBS, "agent", "buyer", "approver", "resolver", "reconciler"],
    [*ACTORS, *NEWER_ACTORS],
]
"""A history with few kinds of actor goes deeper than one with all of them."""
SETTLES = "Once faults stop, everything that can settle does"


class Failure(AssertionError):
    def __init__(self, seed, cause, world):
        super().__init__(f"Seed {seed} failed. {cause}")
        self.seed, self.world = seed, world


def cast_of(seed):
    return CASTS[seed % len(CASTS)]


def first_format(seed):
    """One history in eleven begins under the last release's code, and is migrated in mid-storm."""
    return 1 if seed % 11 == 7 else 2


def live(seed, database, without=()):
    """Run the history of `seed` on a fresh ledger, `without` some faults, and return its world."""
    format = first_format(seed)
    with database(empty=format == 1) as (url, sql), seeded(seed), _quiet():
        world = World(seed, url, sql, format)
        world.mix.update(dict.fromkeys(without, 0))
        try:
            cast, kinds = Cast(world), cast_of(seed)
            _alone(world, cast.set_up())
            if kinds is _ONLY_JOBS:
                world.mix["lost receipt"] += 0.3  # Much of a job's life needs a call in doubt.
            if format == 2:
                _alone(world, cast.open_for_business(kinds))
            _storm(world, cast, kinds)
            _alone(world, _calm(world, cast))
        except Exception as error:
            raise Failure(
                seed, error if isinstance(error, Broken) else traceback.format_exc(), world
            ) from error
        finally:
            world.broken = None
            for process in list(world.processes):
                process.steps.close() if process.steps.cr_await is None else world.kill(process)
            world.store.close()
    return world


def transcript(world):
    """The history, a line for each request, fault, effect and move of the clock."""
    return [f"{at:%m-%d %H:%M:%S} {' '.join(map(str, what))}" for at, *what in world.log]


@contextmanager
def _quiet():
    logging.disable(logging.CRITICAL)
    try:
        yield
    finally:
        logging.disable(logging.NOTSET)


def _alone(world, steps):
    async def unrefused():
        try:
            await steps
        except Exception as error:
            world.broken = error

    world.finish(world.start(unrefused(), "alone"))


def _storm(world, cast, kinds):
    actors = ACTORS | NEWER_ACTORS
    shares = [1, 3] if kinds is _ONLY_JOBS else [0, 1, 1, 3]
    weights = [w * world.pick(shares) * (name in kinds) + 0.01 for name, w in actors.items()]
    crowd, turns, world.calm = world.pick([1, 2, 4]), world.pick(TURNS), False
    for _ in range(turns):
        world.turn += 1
        if world.format == 1 and world.turn > turns // 2:
            world.migrate()
            cast.call_again(world.pick(world.refs.values()))
            world.start(cast.open_for_business(kinds), "legislator")
        awake = [process for process in world.processes if process.wakes <= world.turn]
        if len(awake) < crowd:
            names = list(ACTORS if world.format == 1 else actors)
            [name] = world.random.choices(names, weights[: len(names)])
            world.resume(world.start(getattr(cast, name)(), name))
            continue
        process = world.pick(awake)
        if process.steps.cr_await is None:
            world.resume(process)
            if process not in world.processes:
                continue
        if world.fault("crash"):
            world.kill(process)
        elif world.fault("stall"):
            world.stall(process)
        else:
            world.resume(process)
    world.calm = True
    while world.processes:
        world.resume(world.pick(world.processes))


async def _calm(world, cast):
    admin, auditor = world.ledger, world.auditor

    def operations(*states):
        return [one for one in world.books.operations.values() if one.state in states]

    if world.books.budgets["acme"].frozen:
        await admin.unfreeze("acme")
    for shop in world.each_shop():
        for id in list(shop.pending):
            shop.finish(id)
    # Past every deadline and back-off, even those set before the clock went back.
    world.advance((world.true_time - world.clock.now()).total_seconds() + 3600)
    for action in sorted({one.action for one in operations("unknown")}):
        await cast.take_lookups(admin, action)
    if unknown := operations("unknown"):
        inbox = {item.id for item in await admin.inbox()}
    for operation in unknown:
        stuck = operation.disputed or not world.shops[operation.action].can_tell(operation)
        expect(stuck, SETTLES, operation)
        expect(operation.id in inbox, "What only a person can settle is in the inbox", operation)
        await cast.resolve(admin, operation)
    for operation in operations("released"):
        shop = world.shops[operation.action]
        if operation.reversed:
            continue
        if operation.id in shop.effects and shop.record_of(operation.id):
            await admin.reconcile(operation.id, shop)
        elif operation.id in shop.effects:
            await cast.resolve(admin, operation)
    await _drain(world)
    world.advance(8 * 86_400)
    await admin._session.run(release_expired)
    await _drain(world)
    expect(not operations("reserved", "unknown"), SETTLES, *operations("reserved", "unknown"))
    unfinished = [job for job in world.books.jobs.values() if job.state not in FINAL]
    expect(not unfinished, SETTLES, *unfinished)
    await cast.messenger()
    for operation in map(world.books.operations.get, sorted(auditor.later.calls_back)):
        told = (operation.id, operation.state) in world.written
        expect(told, "`settled` runs for each last outcome", operation)
    effects = {id for shop in world.each_shop() for id in shop.effects} - auditor.later.reversed
    committed = {operation.id for operation in operations("succeeded") if not operation.outside}
    expect(effects == committed, "In the end the ledger and the shops agree", effects ^ committed)
    if auditor.rules.erased:
        await admin.forget("acme", "customer", "c1")
        contradicted = {item.quote.id for item in await admin.inbox()}
        records = [quote for quote in world.books.quotes.values() if quote.id not in contradicted]
        records += [
            one for one in operations("succeeded", "released") if one.quote_id not in contradicted
        ]
        left = [r for r in records if is_under(r.budget, "acme") and "c1" in r.labels.values()]
        expect(not left, "Once its work has finished, a customer can be erased", *left)
    auditor.check_every_balance(micros(world.clock.now()))
    expect(verification := await admin.verify(), "The ledger verifies", verification)


async def _drain(world):
    """Finish every job that is due, as a worker with an empty handler would."""
    for _ in range(100):
        if not (due := await world.ledger.due_jobs(dict.fromkeys(world.books.workflows, (1, 2)))):
            return
        for job in due:
            me = world.ledger.acting_as(job.actor)
            if (claim := await me.claim_job(job.id)).lease:
                await me.finish_job(job.id, claim.lease)
    expect(False, SETTLES, *due)
