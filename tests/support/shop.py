"""A shop's actions. Its provider keeps its own list of all that it was asked to pay."""

import earmark


class Shop:
    def __init__(self, receiver):
        self.receiver, self.paid = receiver, []
        labels = {"order": "{order}", "customer": lambda customer: customer}

        def send(*what):
            self.paid.append(what)
            return receiver.apply(earmark.current_call())

        @earmark.action(cost="{amount} USD", key="{order}:{line}", labels=labels)
        def refund(order: str, amount: int, customer: str | None = "c1", line: int = 1):
            return send(order, amount)

        @earmark.action(cost="{amount} USD", key="{order}", labels=labels)
        def store_credit(order: str, amount: int, customer: str | None = "c1"):
            return send(order, amount)

        @earmark.action(cost="{amount} USD", key="{invoice}", labels={"payee": lambda to: to})
        def payout(invoice: str, to: str | None, amount: int = 10):
            return send(invoice, amount)

        self.refund, self.store_credit, self.payout = refund, store_credit, payout
        refund.lookup(receiver.lookup)


def request(action, *args, **kwargs):
    """The ApprovalRequired that a call raises."""
    try:
        action(*args, **kwargs)
    except earmark.ApprovalRequired as asked:
        return asked
    raise AssertionError("It ran, and nobody was asked.")


def approve(ledger, person, asked):
    return ledger.acting_as(person).approve(asked.quote.id, asked.quote.digest)
