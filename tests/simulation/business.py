"""Those who write rules and grants, and who deal with payments after their calls."""

from contextlib import suppress
from datetime import timedelta

import earmark
from earmark.ledger.settled import run_settled
from earmark.spending.callbacks import take_callbacks
from simulation.actions import CUSTOMERS, DEPLOYS, Declined, write_down
from simulation.actors import SPENDERS, Actors
from simulation.books import SECOND, micros
from simulation.rulebook import rules_on

CAPS = ["30 USD/1 hours", "45 USD/30 days", "25 USD/10 minutes", "40 USD/day", "2 calls/7 days"]
RULES = {
    "cap": {"actions": ["pay", "order", "tip"], "limit": CAPS[0], "per": "customer"},
    "lead": {"actions": ["pay", "order"], "limit": "12 USD", "per": "order", "ask": True},
    "finance": {"limit": "14 USD/call", "ask": ["fin", "fay"]},
    "new": {"actions": "pay", "first": True, "per": "customer", "ask": ["fin", "dana"]},
    "block": {"actions": "t*", "where": {"customer": "c2"}},
    "allow": {"actions": "order", "unless": {"customer": ["c1", "vip1"]}},
    "pair": {"actions": "order", "limit": "20 EUR/week", "per": ["customer", "order"]},
}
VIPS = {"actions": "pay", "where": {"customer": "vip*"}, "limit": CAPS[1]}
"""It is never removed: a glob that is new since a label was erased cannot be tried against it."""
BUDGETS = ["acme", "acme", "acme", "acme/ops", "beta"]


class Business(Actors):
    """None of these acts until the ledger has format 2."""

    async def open_for_business(self, kinds):
        if "legislator" in kinds:
            for name in self.world.random.sample([*RULES, "cap", "lead"], self.pick([1, 2, 3])):
                await self.write_rule("acme", name)
            if self.chance(0.3):
                await self.admin.set_rule("acme", "vips", **VIPS)
        self.is_open = True
        if "landlord" not in kinds:
            return
        await self.admin.set_budget("acme/shop")
        await self.admin.set_resource("acme/item", version=1)
        await self.admin.set_workflow(
            "serve",
            actor="bot",
            budgets=["*/shop"],
            sources=["erp", "hook"],
            overlap=self.pick(["coalesce", "replace", "skip"]),
        )

    async def write_rule(self, path, name):
        terms = RULES[name] | {"observe": self.chance(0.25)}
        if name == "cap":
            terms["limit"] = self.pick(CAPS)
        await self.admin.set_rule(path, name, **terms)

    async def legislator(self):
        """Adds, changes or removes a rule, while others spend."""
        rules = [rule for some in self.world.books.rules.values() for rule in some.values()]
        self.meanwhile(0.7, self.agent, self.buyer, self.reconciler, self.reverser)
        if not (rule := self.pick(rules)) or self.chance(0.4):
            await self.write_rule(self.pick(BUDGETS), self.pick([*RULES, "cap"]))
        elif rule.name != "vips" and self.chance(0.25):
            await self.admin.remove_rule(rule.budget, rule.name)
        else:
            changes = [{"observe": not rule.observe}]
            changes += [{"limit": self.pick(CAPS)}] * 2 * bool(rule.limit)
            changes += [{"ask": self.pick([None, True, ["fay"]]), "quorum": None}]
            changes += [{"ask": ["fin", "fay", "dev"], "quorum": 2}]
            changes += [{"per": self.pick(["order", "customer"])}] * bool(rule.per)
            await self.admin.set_rule(rule.budget, rule.name, **self.pick(changes))

    async def crowd(self, price=None):
        """Several agents at once, in different tasks, for one customer."""
        customer, price = self.pick(CUSTOMERS), price or f"{self.pick([10, 15, 15, 21])} USD"
        if self.chance(0.2):
            await self.write_rule("acme", "cap")
        crowd = [self.world.start(self.hurry(name, customer, price), name) for name in SPENDERS]
        for process in crowd if self.chance(0.5) else ():
            process.rivals = crowd

    async def hurry(self, name, customer, price):
        async with self.acting(name).task(f"acme/{name}", labels={"customer": customer}):
            with suppress(Declined):
                await self.call("pay", self.fresh(""), price)

    async def patron(self):
        """Makes a grant, or revokes one."""
        me = self.acting("dana", "dana", "dev", "admin", "fin", "fin", "bob")
        if (grant := self.pick(self.world.books.grants)) and self.chance(0.25):
            await me.revoke_grant(grant)
            return
        await me.grant(
            self.pick(BUDGETS),
            self.pick(["25 USD", "35 USD", "50 USD", "50 USD", "40 EUR"]),
            expires_in=self.pick([60, 3600, 3600, 200_000]),
            actions=self.pick([None, None, None, "pay"]),
            where=self.pick([None, None, None, {"customer": "c1"}]),
        )
        if self.chance(0.6):
            await self.crowd("21 USD")
        else:
            await self.buy(self.acting("bob"), self.pick(["acme", "acme/ops"]), "21 USD")

    async def sceptic(self):
        """Rejects what a rule asked about. A later request for that value may then be approved."""
        labels, ref, price = self.labels(), self.fresh(""), self.pick(["15 USD", "20 USD"])
        if "lead" not in self.world.books.rules.get("acme", ()):
            await self.write_rule("acme", "lead")
        for then in "reject", "approve":
            try:
                async with self.acting("bob").task("acme/bob", labels=labels):
                    with suppress(Declined):
                        await self.call("pay", ref, price)
            except earmark.ApprovalRequired as asked:
                me, quote = self.acting("dana", "admin"), asked.quote
                await (
                    me.reject(quote.id) if then == "reject" else me.approve(quote.id, quote.digest)
                )
            ref, price = str(int(ref) + 3000), self.pick(["2 USD", "20 USD"])

    async def freezer(self):
        await self.admin.freeze("acme")
        self.meanwhile(0.8, self.agent, self.crowd)
        self.world.running.wakes = self.world.turn + 8
        await self.admin.unfreeze("acme")

    async def returner(self):
        """Moves the clock to just before, or a while after, a payment leaves a rolling window."""
        books, world = self.world.books, self.world
        if paid := self.one("operations", "succeeded"):
            limits = [limit for budget in books.path(paid.budget) for limit in budget.limits]
            limits += [rule.limit for rule in rules_on(books, paid.budget) if rule.limit]
            if length := self.pick(limit.length for limit in limits if limit.length):
                at = (paid.dispatched_at or 0) + self.pick([length - SECOND, length + length // 60])
                world.advance(max(0, at - micros(world.clock.now())) // SECOND)
                self.meanwhile(0.5, self.crowd, self.agent)
                world.audit(world.auditor.check_every_balance, micros(world.clock.now()))

    async def eraser(self):
        """Erases a customer. Then a rule counts history again, or the customer's call comes back."""
        paid = self.one("operations", "succeeded")
        customer = paid and paid.labels.get("customer")
        if self.is_open and customer:
            await self.admin.forget(self.pick(["acme", paid.budget]), "customer", customer)
            self.call_again(self.world.refs.get(paid.id))
            await self.write_rule("acme", "cap")

    async def clearer(self):
        """A shop finishes a payment that it had accepted."""
        for shop in self.world.each_shop():
            if id := self.pick(shop.pending):
                shop.finish(id)

    async def reverser(self):
        """Reports a payment as failed, perhaps twice. Its agent asks again, or a person objects."""
        if not self.one("operations", "succeeded"):
            for name in SPENDERS[:2]:
                await self.hurry(name, "c1", "2 USD")
        if operation := self.one("operations", "succeeded"):
            for _ in range(self.pick([1, 2])):
                await self.acting("rex", "rex", "rex", "admin", "ann").reverse(
                    operation.id, reason="bounced"
                )
            self.meanwhile(0.3, self.reconciler)
            self.call_again(self.world.refs.get(operation.id))
            if self.chance(0.25):
                await self.resolve(self.acting("dana"), operation)

    async def bookkeeper(self):
        """Records outside spend, with a reference or a key that may be in use."""
        world, path, action, key = self.world, self.pick(BUDGETS), "pay", None
        if self.calls and self.chance(0.5):
            _, path, _, (action, key, _) = self.pick(self.calls[-3:])
        known = [one.reference for one in world.books.operations.values() if one.reference]
        await self.acting("rex", "rex", "admin", "bob").record(
            path.rpartition("/")[0] or path,
            self.price(),
            action=action,
            reference=self.pick(known) if known and self.chance(0.3) else self.fresh("bank"),
            at=world.clock.now() - timedelta(seconds=self.pick([0, 590, 3500, 3 * 10**6])),
            key=self.respelled(key) if key and action in ("pay", "order") else None,
            labels=self.labels(order=0.7),
        )
        if key:
            self.call_again(key)

    async def messenger(self):
        """Runs `settled` for outcomes that nobody has yet written down, as a worker does."""
        taken = await self.admin._session.run(take_callbacks, "pay", limit=100)
        for one in taken:
            await run_settled(self.admin._session, write_down, one.call, one.operation)

    async def deployer(self):
        self.world.deploy = len(DEPLOYS) - 1
        self.world.note("deploy")
        self.call_again(self.pick(self.world.refs.values()))

    async def landlord(self):
        """Adds a tenant, or narrows the tenants' workflow for a while."""
        if self.chance(0.5):
            await self.admin.set_budget("beta/shop")
            return
        await self.admin.set_workflow("serve", budgets=["beta/*"])
        self.world.running.wakes = self.world.turn + self.pick([6, 15])
        await self.admin.set_workflow("serve", budgets=["*/shop"])

    def tenants_event(self):
        root = self.pick(["acme", "acme", "beta"])
        return earmark.Event(
            id=self.fresh("e"),
            workflow="serve",
            spend_from=self.pick([f"{root}/shop"] * 8 + [root, f"{root}/ann", None]),
            resource=self.pick([None] + [f"{root}/item"] * 5 + ["acme/item", "item"]),
            labels=self.labels(),
        )
