"""Those who spend, approve, reconcile and govern. They are careless, and choose from the books."""

from datetime import timedelta

import earmark
from earmark.ledger.flows import look_up
from earmark.spending.due import release_expired, take_lookups
from simulation.actions import CUSTOMERS, DEPLOYS, Declined
from simulation.books import expect

SPENDERS = ["ann", "bob", "bot"]
PRICES = [2, 5, 5, 10, 15, 20, 21, 30, 45]
OVERLAPS = ["skip", "once", "coalesce", "queue", "replace", "allow"]
LIMITS = [
    ["100 USD/day"],
    ["60 USD/hour", "200 USD"],
    ["90 USD/week", "5 calls/hour"],
    ["150 USD/month", "40 EUR/day"],
    ["400 USD"],
]
NEWER_LIMITS = [
    ["70 USD/30 minutes", "40 USD/call"],
    ["120 USD/2 days", "6 attempts/hour"],
]
COMMITS = ["aaa", "bbb", "ccc"]


class Actors:
    """Each public coroutine is one process's whole life."""

    def __init__(self, world):
        self.world, self.admin = world, world.ledger
        self.pick, self.chance = world.pick, world.chance
        self.calls, self.names, self.is_open = [], 0, False

    def acting(self, *names):
        return self.admin.acting_as(self.pick(names))

    def fresh(self, prefix):
        self.names += 1
        return f"{prefix}{self.names}"

    def one(self, table, *states):
        """A record, most often in one of these states."""
        records = getattr(self.world.books, table).values()
        return self.pick([r for r in records if r.state in states or self.chance(0.05)])

    def price(self):
        return f"{self.pick(PRICES)} {'EUR' if self.chance(0.08) else 'USD'}"

    def soon(self, *seconds):
        life = self.pick(seconds)
        return life and self.world.clock.now() + timedelta(seconds=life)

    def meanwhile(self, rate, *actors):
        """Start someone else, since chance alone would seldom bring them at this moment."""
        if not self.world.calm and self.chance(rate):
            actor = self.pick(actors)
            self.world.start(actor(), actor.__name__)

    async def set_up(self):
        admin, pick = self.admin, self.pick
        roles = {"spenders": SPENDERS, "approvers": ["dana", "dev", "ann"], "reconcilers": ["rex"]}
        await admin.set_budget(
            "acme",
            limits=self.limits(),
            approve_above="20 USD",
            quorum=pick([1, 1, 2]),
            timezone=pick(["UTC", "America/New_York"]),
            **roles,
        )
        below = pick([None, None, "10 USD"])
        await admin.set_budget(
            "acme/ops", limits=self.limits(), approve_above=below, approvers=["erin"]
        )
        await admin.set_budget("beta", limits=self.limits(), **roles)
        await admin.set_resource("item", version=1)
        await admin.set_resource("repo", version=COMMITS[0])
        if self.chance(0.7):
            await admin.set_rate("EUR", "USD", "1.0833337")
        if self.chance(0.5):
            await admin.set_source("erp", authoritative=True)
        for name, budget in ("restock", "acme/ops"), ("review", "beta"):
            await admin.set_workflow(
                name,
                actor="bot",
                budget=budget,
                limit=pick([None, "50 USD"]),
                sources=["erp", "hook"],
                overlap=pick(OVERLAPS),
                lease=pick([60, 60, 600]),
                max_attempts=pick([1, 2, 3]),
                max_wait=pick([600, None]),
                recheck=pick(["dispatch", "dispatch", "claim"]),
            )
        if self.chance(0.25):
            await admin.set_schedule("often", cron="*/10 * * * *", workflow="restock")

    def new_call(self, cheap=0):
        price = "3 USD" if self.chance(cheap) else self.price()
        return self.pick(["pay", "pay", "order", "tip", "poll"]), self.fresh(""), price

    async def call(self, action, ref, price):
        """Call an action as the present deploy has it."""
        more = {"note": "urgent"} if self.world.deploy == 2 and self.chance(0.05) else {}
        await DEPLOYS[self.world.deploy][action](self.respelled(ref), price, **more)

    def respelled(self, ref):
        if self.world.format > 1 and self.chance(0.15):
            return self.pick([int(ref), f"{ref} ", f" {ref}"])
        return ref

    def labels(self, order=0):
        labels = {"customer": self.pick(CUSTOMERS)} if self.chance(0.93) else {}
        labels |= {"order": f"o{self.pick([0, 1, 2])}"} if self.chance(order) else {}
        return labels if self.world.format > 1 else {}

    def limits(self):
        return self.pick(LIMITS + NEWER_LIMITS * (self.world.format > 1))

    async def agent(self):
        """Calls an action, and asks again as a model would: alike, reworded or elsewhere."""
        name, labels = self.pick(SPENDERS[:2]), self.labels()
        task, call = f"{self.pick(['acme', 'acme/ops', 'beta'])}/{name}", self.new_call()
        if self.calls and self.chance(0.6):
            *earlier, call = self.pick(self.calls[-4:])
            name, task, labels = earlier if self.chance(0.8) else (name, task, labels)
        await self.insist(name, task, labels, call)

    def call_again(self, ref=None):
        """Start an agent that repeats one of the last calls, or the call with this `ref`."""
        calls = [call for call in self.calls if call[-1][1] == ref] or self.calls[-3:]
        if calls and not self.world.calm:
            self.world.start(self.insist(*self.pick(calls)), "agent")

    async def insist(self, name, task, labels, call):
        action, ref, price = call
        async with self.acting(name).task(task, limit="60 USD", labels=labels):
            for _ in range(self.pick([1, 2, 3])):
                price = self.price() if self.chance(0.2) else price
                self.calls.append((name, task, labels, (action, ref, price)))
                try:
                    await self.call(action, ref, price)
                except earmark.ApprovalRequired:
                    self.meanwhile(0.6, self.approver, self.approver, self.objector)
                except (earmark.EarmarkError, Declined):
                    self.meanwhile(0.5, self.reconciler, self.reconciler, self.resolver)

    async def buyer(self):
        """Spends step by step."""
        path = self.pick(["acme", "acme/ops", "acme/ops", "beta"]) if self.chance(0.97) else "none"
        await self.buy(self.acting(*SPENDERS), path)

    async def buy(self, me, path, price=None):
        quote = await me.quote(
            path,
            price or self.price(),
            action=self.pick(["pay", "order", "tip"]),
            resource=self.pick([None, "item", "repo"]),
            expires_at=self.soon(30, 120, None),
            labels=self.labels(order=0.9),
        )
        self.meanwhile(0.15, self.objector)
        approval = await me.approve(quote.id, quote.digest)
        self.meanwhile(0.3, self.objector, self.governor, self.timekeeper)
        if approval.state == "pending":
            self.meanwhile(0.8, self.approver)
            await self.world.pause()
        await self.spend(me, self.fresh("op"), quote, approval)

    async def spend(self, me, id, quote, approval):
        await me.reserve(id, quote.id, approval.id)
        self.meanwhile(0.4, self.objector, self.governor, self.owner, self.timekeeper)
        if id in self.world.books.granted and self.chance(0.6):
            await self.admin.revoke_grant(self.world.books.granted[id][0])
        if self.chance(0.06):
            await self.admin.set_budget(quote.budget.split("/")[0], approve_above="4 USD")
        if self.chance(0.8):
            await me.dispatch(id, self.world.shops[quote.action])

    async def repeater(self):
        """Picks up an old approval: its own or not, used or not, under a new id or an old one."""
        books = self.world.books
        manual = [a for a in books.approvals.values() if not books.quotes[a.quote_id].job_id]
        if approval := self.pick(manual[-5:]):
            quote = books.quotes[approval.quote_id]
            me = self.acting(*[quote.proposer] * 12, "bob")
            if self.chance(0.15):
                approval = await me.approve(quote.id, quote.digest, id=self.fresh("ap"))
            elif self.chance(0.1):
                approval = self.pick(manual)
            ids = [o.id for o in books.operations.values() if o.approval_id == approval.id]
            ids = ids if self.chance(0.8) else list(books.operations)
            await self.spend(me, self.pick([*ids, self.fresh("op")]), quote, approval)

    async def dispatcher(self):
        if operation := self.one("operations", "reserved", "unknown"):
            me = self.acting(operation.actor, operation.actor, "admin")
            if self.chance(0.25):
                await me.cancel(operation.id)
            else:
                await me.dispatch(operation.id, self.world.shops[operation.action])

    async def approver(self):
        if approval := self.one("approvals", "pending"):
            quote = self.world.books.quotes[approval.quote_id]
            for _ in range(self.pick([0, 1, 1, 2, 2])):
                named = ["fin", "fin", "fay"] if quote.asked else []
                me = self.acting("dana", "dev", "dana", "dev", "erin", "ann", "admin", *named)
                await me.approve(quote.id, quote.digest if self.chance(0.93) else "0" * 64)
            if self.chance(0.25):
                # The proposer comes back after the policy has changed.
                change = self.pick([{"quorum": 2}, {"approve_above": None}])
                await self.admin.set_budget(quote.budget.split("/")[0], **change)
                await self.spend(self.acting(quote.proposer), self.fresh("op"), quote, approval)

    async def objector(self):
        me, books = self.acting("dana", "dev", "admin"), self.world.books
        if not (quote := self.pick(list(books.quotes.values())[-2:])):
            return
        approval = self.pick(a for a in books.approvals.values() if a.quote_id == quote.id)
        if approval and self.chance(0.6):
            await me.revoke(approval.id, reason="not this one")
            if self.chance(0.6):
                return
        await me.reject(quote.id, reason="too much")
        if quote.asked:
            self.call_again()

    async def reconciler(self):
        me = self.acting("rex", "rex", "rex", "admin", "bob")
        if self.chance(0.25):
            await me._session.run(release_expired)
        if operation := self.one("operations", "unknown", "released"):
            if self.chance(0.4):
                await self.take_lookups(me, operation.action)
            else:
                await me.reconcile(operation.id, self.world.shops[operation.action])

    async def take_lookups(self, me, action):
        for lookup in await me._session.run(take_lookups, action, limit=100):
            await look_up(me._session, lookup, self.world.shops[action])

    async def resolver(self):
        """A person, who cannot see a request on its way and may overlook an effect."""
        if operation := self.one("operations", "unknown"):
            me = self.acting("dana", "dev", "ann", "admin")
            self.world.advance(self.pick([0, 119, 120, 120]))
            await self.resolve(me, operation, overlook=self.chance(0.5))
            self.meanwhile(0.5, self.reconciler)
            if self.world.format > 1 and self.chance(0.6):
                await self.resolve(me, operation, overlook=self.chance(0.7), amend=True)

    async def resolve(self, me, operation, overlook=False, amend=False):
        effect = None if overlook else self.world.shops[operation.action].effects.get(operation.id)
        found = earmark.Applied(amount=effect.cost) if effect else earmark.NoEffect("not there")
        await me.resolve(operation.id, found, amend=amend)

    async def refunder(self):
        if operation := self.one("operations", "succeeded"):
            amount, key = f"{self.pick([1, 4, 25])} {operation.unit}", self.pick("ab")
            await self.acting("rex").credit(operation.id, amount, key=key)

    async def owner(self):
        """Moves a resource's version."""
        if self.chance(0.25):
            await self.admin.set_resource("repo", version=self.pick(COMMITS))
        else:
            version = self.world.books.resources["item"].version + self.pick([-1, 1, 1, 2, 2])
            await self.admin.set_resource("item", version=version, force=self.chance(0.1))

    async def censor(self, workflow="restock"):
        """Withdraws a permission, and gives it back a little later."""
        admin = self.admin
        setter, name, field, off, on = self.pick(
            [
                (admin.set_resource, "item", "allowed", False, True),
                (admin.set_resource, "item", "actors", ["ann"], None),
                (admin.set_budget, "acme", "spenders", SPENDERS[:1], SPENDERS),
                (admin.set_workflow, workflow, "sources", ["other"], ["erp", "hook"]),
                (admin.set_workflow, workflow, "versions", [2], [1]),
                (admin.set_workflow, workflow, "actor", "bob", "bot"),
                (self.set_frozen, "acme", "frozen", True, False),
            ]
        )
        await setter(name, **{field: off})
        self.world.running.wakes = self.world.turn + self.pick([6, 15])
        await setter(name, **{field: on})

    async def set_frozen(self, path, frozen):
        await (self.admin.freeze if frozen else self.admin.unfreeze)(path)

    async def governor(self):
        """Changes the policy."""
        changes = {
            "limits": [self.limits()],
            "approve_above": [None, "4 USD", "4 USD", "20 USD", ["25 USD", "10 EUR"]],
            "quorum": [1, 2],
            "approvers": [["dana"], ["dana", "dev", "ann"]],
            "timezone": ["UTC", "Asia/Kathmandu"],
        }
        if self.chance(0.85):
            field = self.pick([*changes, "approve_above"])
            path = self.pick(["acme", "acme", "acme/ops", "beta"])
            await self.admin.set_budget(path, **{field: self.pick(changes[field])})
        elif self.chance(0.3):
            await self.admin.set_rate("EUR", "USD", self.pick([None, "0.9", "1.5"]))
        elif self.chance(0.5):
            await self.admin.set_workflow("restock", overlap=self.pick(OVERLAPS))
        else:
            await self.admin.prune(0)

    async def timekeeper(self):
        world = self.world
        if world.fault("clock goes back"):
            world.advance(-self.pick([1, 30, 130, 700, 90_000]))
        else:
            world.advance(self.pick([1, 20, 30, 30, 60, 60, 121, 121, 595, 1790, 3600, 86_400]))

    async def forger(self):
        """Copies a quote in the database at a lower price, and tries to approve the copy."""
        if self.world.direct and (quote := self.pick(self.world.books.quotes.values())):
            sql, me = self.world.sql, self.world.direct.acting_as(quote.proposer)
            sql.execute(
                f"CREATE TEMP TABLE copy AS SELECT * FROM quotes WHERE id = '{quote.id}'; "
                "UPDATE copy SET id = 'forged', amount = 1; "
                "INSERT INTO quotes SELECT * FROM copy; DROP TABLE copy"
            )
            try:
                me.approve("forged", quote.digest)
            except earmark.Corrupt:
                self.world.auditor.reach("refusal", "corrupt")
            except earmark.EarmarkError as refusal:
                expect(False, "A quote that does not match its digest is corrupt", refusal)
            else:
                expect(False, "A quote that does not match its digest cannot be approved")
            sql.execute("DELETE FROM quotes WHERE id = 'forged'")
