"""A keyed action whose money moves at a simulated receiver."""

import earmark


def paying(receiver, **options):
    @earmark.action(**{"cost": "{amount} SYN", "key": "{order}", **options})
    def pay(order: str, amount: int) -> dict:
        return receiver.apply(earmark.current_call()).result

    pay.lookup(receiver.lookup)
    return pay
