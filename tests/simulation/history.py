"""One history: a storm of actors and faults, and then a calm in which all must settle."""

import logging
import traceback
from contextlib import contextmanager

from earmark.spending.due import release_expired
from simulation.audit_work import FINAL
from simulation.books import Broken, expect, micros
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
SETTLES = "Once faults stop, everything that can settle does"


class Failure(AssertionError):
    def __init__(self, seed, cause, world):
        super().__init__(f"Seed {seed} failed. {cause}")
        self.seed, self.world = seed, world


def live(seed, database, without=()):
    """Run the history of `seed` on a fresh ledger, `without` some faults, and return its world."""
    with database() as (url, sql), seeded(seed), _quiet():
        world = World(seed, url, sql)
        world.mix.update(dict.fromkeys(without, 0))
        try:
            cast = Cast(world)
            _alone(world, cast.set_up())
            _storm(world, cast)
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


def _storm(world, cast):
    # A history with few kinds of actor goes deeper than one with all of them.
    weights = [weight * world.pick([0, 1, 1, 3]) + 0.01 for weight in ACTORS.values()]
    crowd, world.calm = world.pick([1, 2, 4]), False
    for _ in range(world.pick(TURNS)):
        world.turn += 1
        awake = [process for process in world.processes if process.wakes <= world.turn]
        if len(awake) < crowd:
            [name] = world.random.choices(list(ACTORS), weights)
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
    admin, money = world.ledger, world.auditor.money

    def operations(*states):
        return [one for one in world.books.operations.values() if one.state in states]

    if world.books.budgets["acme"].frozen:
        await admin.unfreeze("acme")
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
    effects = {id for shop in world.shops.values() for id in shop.effects}
    committed = {operation.id for operation in operations("succeeded")}
    expect(effects == committed, "In the end the ledger and the shops agree", effects ^ committed)
    money.check_balances(world.books, micros(world.clock.now()), ["acme/ops", "beta"])
    expect(verification := await admin.verify(), "The ledger verifies", verification)


async def _drain(world):
    """Finish every job that is due, as a worker with an empty handler would."""
    for _ in range(100):
        if not (due := await world.ledger.due_jobs({"restock": [1, 2], "review": [1, 2]})):
            return
        for job in due:
            me = world.ledger.acting_as(job.actor)
            if (claim := await me.claim_job(job.id)).lease:
                await me.finish_job(job.id, claim.lease)
    expect(False, SETTLES, *due)
