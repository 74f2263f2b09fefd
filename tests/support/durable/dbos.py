import sys

from dbos import DBOS, SetWorkflowID

import earmark
from earmark.integrations.dbos import should_retry
from support.durable import AMOUNTS, Shop

first = sys.argv[2] == "first"
shop = Shop(sys.argv[1], hangs=first)


@DBOS.step(
    retries_allowed=True,
    should_retry=should_retry,
    max_attempts=1000,
    interval_seconds=0.2,
    backoff_rate=1,
)
def pay(order):
    return shop.step(order)


@DBOS.workflow()
def checkout(order):
    try:
        return pay(order)
    except earmark.EarmarkError as error:
        return error.code.value


DBOS(config={"name": "shop", "system_database_url": f"sqlite:///{shop.folder}/dbos.db"})
DBOS.launch()
handles = {}
for order in ["unguarded", "guarded"] if first else AMOUNTS:
    if first or order == "too-dear":
        with SetWorkflowID(order):
            DBOS.start_workflow(checkout, order)
    handles[order] = DBOS.retrieve_workflow(order)
for order, handle in handles.items():
    shop.note("results", f"{order} {handle.get_result()}")
DBOS.destroy()
