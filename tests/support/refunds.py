"""Two tenants whose agents refund customers' orders, for finding, reporting and erasing."""

from contextlib import suppress

import earmark


class Shop:
    """`sent` has each call that reached the receiver."""

    def __init__(self, ledger, **acme):
        self.ledger, self.sent = ledger, []
        roles = {"approvers": ["dana"], "reconcilers": ["rae"], "approve_above": ["500 USD"]}
        ledger.set_budget("acme", limits=["2000 USD"], spenders=["agent"], **roles | acme)
        ledger.set_budget("acme-eu", limits=["2000 USD"], spenders=["other"])

        @earmark.action(cost="{amount} USD", key="{order}:{line}", labels={"order": "{order}"})
        def refund(order: str, amount: int, line: int = 1, note: str = ""):
            self.sent.append(earmark.current_call())
            return earmark.Applied({"note": note}, reference=f"re_{len(self.sent)}")

        self.action = refund

    def refund(self, customer, order, amount=10, path="acme/ticket", **fields):
        """The operation that paid, or None if nothing was sent."""
        actor, count = "other" if path.startswith("acme-eu") else "agent", len(self.sent)
        labels = {"customer": customer} if customer else None
        with self.ledger.acting_as(actor).task(path, labels=labels):
            self.action(order, amount, **fields)
        return self.ledger.operation(self.sent[-1].operation_id) if self.sent[count:] else None

    def ask(self, customer, order, amount=600, **fields):
        """The quote that was put to people."""
        try:
            self.refund(customer, order, amount, **fields)
        except earmark.ApprovalRequired as asked:
            return asked.quote
        raise AssertionError("Nobody was asked.")

    def refuse(self, customer, order, **fields):
        """A call that is refused because its tenant is frozen."""
        self.ledger.freeze("acme", reason="a drill")
        sent = len(self.sent)
        with suppress(earmark.Denied):
            self.refund(customer, order, **{"path": "acme", **fields})
        self.ledger.unfreeze("acme")
        assert len(self.sent) == sent

    def deliver(self, id, customer, data=None, workflow="support", **fields):
        if workflow == "support" and not self.ledger.workflows():
            self.ledger.set_workflow("support", actor="agent", budget="acme", sources=["desk"])
        labels = {"customer": customer}
        event = earmark.Event(id=id, workflow=workflow, labels=labels, data=data, **fields)
        return self.ledger.deliver("desk", event)
