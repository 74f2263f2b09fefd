"""What the lists, the budgets, the reports, the search and the history say."""

from datetime import timedelta

import pytest
from compatibility.stored import END, restore
from support.console import CLAIM, asked, crawl, download, paid, sent
from support.shop import request
from support.spending import refused, reserved

import earmark
from earmark.console import lists

DAY = timedelta(days=1)


def walk(someone, address):
    pages = [someone.get(address)]
    while pages[-1].older:
        pages.append(someone.get(pages[-1].older))
    return pages


def test_empty_pages_say_what_they_are_for(admin, person):
    for address, advice in {
        "": "when it needs your approval",
        "budgets": "Nothing can be paid without one",
        "operations": "Each payment that an agent makes",
        "answered": "An approval can be taken back",
        "events": "An event is news",
        "jobs": "A job is the work",
        "jobs?state=failed": "Clear the filters",
        "why": "Search for an order",
    }.items():
        assert advice in admin.get(address).text
    newcomer = person("newcomer")
    for address in ("", "budgets", "operations", "events", "jobs", "report", "answered"):
        assert "Ask an admin to add newcomer" in newcomer.get(address).text


def test_bars_split_each_limit_into_paid_on_hold_and_left(ledger, agent, admin):
    ledger.set_budget("shop/toys", limits=["100 USD/day", "10 calls"])
    ledger.set_rate("EUR", "USD", "2")
    paid(agent, "a", "12.5 USD", "shop/toys")
    reserved(agent, "b", "10 EUR", "shop/toys")
    sent(agent, "c", "30 USD", "shop/toys")
    reserved(agent, "d", "5 USD", "shop")
    page = admin.get("budget", path="shop/toys")
    for bar in (
        "932.50 USD left Limit: 1,000.00 USD in all 12.50 USD paid 55.00 USD on hold",
        "37.50 USD left Limit: 100.00 USD a day 12.50 USD paid 50.00 USD on hold "
        "Starts again on 3 Mar 2026, 00:00 UTC",
        "7 calls left Limit: 10 calls in all 1 call made 2 calls on hold",
    ):
        assert bar in page.text
    assert '<rect class="held" x="12.5%" width="50.0%"' in page.html
    assert admin.get("budget", path="shop").ids()[:3] == ["c", "b", "d"]


@pytest.mark.backends("sqlite")
def test_a_limit_that_has_never_counted_anything_says_so(ledger, agent, admin):
    with pytest.warns(UserWarning, match="UDS"):
        ledger.set_budget("shop", limits=["1000 USD", "500 UDS"])
    assert "never counted" not in admin.get("budgets").text
    paid(agent, "a", "1 USD")
    assert admin.get("budgets").text.count("never counted") == 1


def test_a_budget_with_no_limit_shows_each_currency(ledger, agent, admin, clock):
    ledger.set_budget("shop", limits=None, approve_above=None)
    paid(agent, "a", "5 EUR")
    paid(agent, "b", "100 USD")
    clock.advance(DAY)
    paid(agent, "c", "90 USD")
    sent(agent, "d", "700 JPY")
    for address in ("budgets", "budget?path=shop"):
        figures = "Paid today 90.00 USD Paid this month 5.00 EUR 190.00 USD On hold 700 JPY"
        assert figures in admin.get(address).text


def test_days_are_the_budgets_own_and_times_name_their_zone(ledger, agent, admin, clock):
    ledger.set_budget("shop", timezone="Pacific/Auckland")
    paid(agent, "a", "10 USD")  # Noon on 2 March in UTC is 01:00 on 3 March there.
    clock.advance(2 * DAY)
    paid(agent, "b", "20 USD")
    paid(agent, "c", "7 USD")
    ledger.credit("c", "2 USD", key="back")
    sent(agent, "d", "40 USD")
    page = admin.get("budget", path="shop")
    assert "The last 30 days 35.00 USD paid" in page.text
    assert "3 Mar 2026: 10.00 USD4 Mar 2026: 0.00 USD5 Mar 2026: 25.00 USD" in page.text.replace(
        "USD ", "USD"
    )
    [row] = admin.get("operations?since=2026-03-03&until=2026-03-03").rows
    assert row.endswith("10.00 USD 3 Mar 2026, 01:00 NZDT")


def test_a_child_shows_what_can_really_be_spent_and_nothing_of_a_hidden_parent(
    ledger, agent, admin, person
):
    ledger.set_budget("shop", limits="739 USD")
    ledger.set_budget("shop/toys", limits="5005 USD", approvers="tom")
    ledger.set_budget("shop/toys-old", limits="77 USD")
    paid(agent, "other", "33 USD", "shop/toys-old")
    paid(agent, "own", "5 USD", "shop/toys")
    text = admin.get("budget", path="shop/toys").text
    assert "701.00 USD left Limit: 5,005.00 USD in all shop allows less than the 5,000.00" in text
    tom = person("tom")
    assert "Less than 5,000.00 USD left" in (text := tom.get("budgets").text)
    assert "A budget above it allows less." in text
    for address in ("budgets", "budget?path=shop/toys", "operations", "find?id=own", "report"):
        text = tom.get(address).text
        assert "5.00 USD" in text
        assert not any(fact in text for fact in ("739", "701", "77.00", "33.00", "dana")), address


def test_a_budget_says_its_rules_and_what_an_observed_one_would_have_done(ledger, refunds, admin):
    both = ["refund", "store_credit"]
    ledger.set_rule("shop", "cap", actions=both, limit="150 USD/30 days", per="customer")
    ledger.set_rule("shop", "big", limit="20 USD/call", ask=["fin"], observe=True)
    for order, amount in enumerate([10, 25, 30]):
        refunds.refund(f"A-{order}", amount)
    text = admin.get("budget", path="shop").text
    for sentence in (
        "A payment above 50.00 USD needs 1 approval.",
        "Each customer may get 150.00 USD in any 30 days, for refund or store credit payments.",
        "Each payment may be for up to 20.00 USD; more needs approval from fin. On trial",
        "it would have asked about 2 payments, for 55.00 USD.",
    ):
        assert sentence in text


def test_payments_are_filtered_counted_and_totalled(ledger, agent, admin, clock):
    ledger.set_budget("shop/toys", spenders="robot")
    paid(agent, "a", "1 USD", action="refund", labels={"order": "A-1"})
    clock.advance(DAY)
    paid(ledger.acting_as("robot"), "b", "2 USD", "shop/toys", labels={"order": "A-2"})
    ledger.credit("b", "0.5 USD", key="back")
    sent(agent, "c", "3 USD", "shop/toys", labels={"order": "A-2"})
    reserved(agent, "d", "4 USD", "shop")
    agent.cancel("d")
    page = admin.get("operations")
    assert "Paid 3.00 USD Came back 0.50 USD On hold 3.00 USD Payments 4" in page.text
    assert "All 4 Paid 2 In progress or not known 1 Not paid 1" in page.text
    assert "Budget All budgets shop shop/toys Label Order" in page.text
    assert (
        page.rows[2]
        == "Buy shop/toys order A-2 Paid 2.00 USD 0.50 USD came back 3 Mar 2026, 12:00 UTC"
    )
    assert "Payments 1 All 1 Paid 1 Payment" in admin.get("operations?until=2026-03-02").text
    for query, expected in {
        "": "dcba",
        "state=succeeded": "ba",
        "state=unknown": "c",
        "state=released": "d",
        "state=reserved": "",
        "budget=shop/toys": "cb",
        "budget=shop/toys&state=succeeded": "b",
        "action=refund": "a",
        "actor=robot": "b",
        "until=2026-03-02": "a",
        "since=2026-03-03": "dcb",
        "label=order&value=A-2": "cb",
        "label=order&value=": "dcba",
    }.items():
        page = admin.get(f"operations?{query}")
        assert page.ids() == list(expected), query
        assert f"Payments {len(expected)} " in page.text, query
        assert [row["Id"] for row in download(admin, f"operations.csv?{query}")] == list(expected)


def test_events_and_jobs_are_filtered_and_counted(ledger, admin, deliver, clock):
    ledger.set_resource("item", version=1)
    done = deliver("a", labels={"customer": "c1"}).job_id
    ledger.finish_job(done, ledger.claim_job(done).lease)
    clock.advance(DAY)
    waiting = deliver("b", "other", resource="item", version=2).job_id
    deliver("c", workflow="unheard")
    failed = deliver("d").job_id
    ledger.finish_job(failed, ledger.claim_job(failed).lease, error="ValueError: no such order")
    assert "All 4 Accepted 2 Came early 1 Not allowed 1" in admin.get("events").text
    assert "All 3 Done 1 Waiting 1 Failed 1" in admin.get("jobs").text
    assert "Value error: no such order." in admin.get("jobs?state=failed").rows[0]
    first = ["label=customer&value=c1", "until=2026-03-02"]
    events = {"outcome=denied": "c", "source=other": "b", "workflow=unheard": "c"}
    for query, id in (events | dict.fromkeys(first, "a")).items():
        assert admin.get(f"events?{query}").ids("event") == [id]
        assert [row["Event"] for row in download(admin, f"events.csv?{query}")] == [id]
    for query, id in ({"resource=item": waiting} | dict.fromkeys(first, done)).items():
        page = admin.get(f"jobs?{query}")
        assert (page.ids("job"), "All 1 " in page.text) == ([id], True)
        assert [row["Id"] for row in download(admin, f"jobs.csv?{query}")] == [id]


def test_pages_and_downloads_give_each_row_once(ledger, agent, admin, person, clock, monkeypatch):
    monkeypatch.setattr(lists, "PAGE", 5)
    monkeypatch.setattr(lists, "DOWNLOAD_PAGE", 5)
    ledger.set_budget("shop/toys", approvers="tom")
    for n in range(12):
        clock.advance(timedelta(seconds=n % 4 == 0))
        reserved(agent, f"{n:02}", "1 USD", "shop" if n % 2 else "shop/toys", action=f"a{n % 6}")
    newest_first = [f"{n:02}" for n in range(11, -1, -1)]
    for someone, query, expected in (
        (admin, "", newest_first),
        (admin, "state=reserved", newest_first),
        (admin, "action=a3", ["09", "03"]),
        (person("tom"), "", newest_first[1::2]),
    ):
        assert [
            id for page in walk(someone, f"operations?{query}") for id in page.ids()
        ] == expected
        assert [row["Id"] for row in download(someone, f"operations.csv?{query}")] == expected


@pytest.mark.backends("sqlite")
def test_a_download_has_exact_numbers_and_no_formula(ledger, agent, admin):
    paid(agent, "o", "12.5 USD", action="=SUM(A1)", labels={"order": "Zoë;=1"})
    ledger.credit("o", "0.000001 USD", key="back")
    [row] = download(admin, "operations.csv")
    assert (row["Kind"], row["Labels"]) == ("'=SUM(A1)", "order: Zoë;'=1")
    assert (row["Paid"], row["Came back"], row["Net"]) == ("12.5", "0.000001", "12.499999")
    assert row["Date (UTC)"] == "2026-03-02 12:00:00"


def test_a_report_totals_a_period(ledger, agent, admin, clock):
    ledger.set_budget("shop/toys")
    paid(agent, "a", "10 USD", action="store_credit", labels={"customer": "c1"})
    clock.advance(2 * DAY)
    paid(agent, "b", "20 USD", "shop/toys", labels={"customer": "c1"})
    paid(agent, "c", "7 USD")
    clock.advance(6 * DAY)
    ledger.credit("c", "2 USD", key="back")
    last_week = admin.get("report?since=2026-03-02&until=2026-03-08")
    assert (
        "report?budget=shop&since=2026-03-02&until=2026-03-08&by=day" in admin.get("report").links
    )
    assert "Paid 37.00 USD Came back 0.00 USD Net 37.00 USD Payments 3" in last_week.text
    assert last_week.html.count('<rect class="paid"') == 7
    for by, expected in {
        "day": [("10 Mar 2026", "-2.00"), ("4 Mar 2026", "27.00"), ("2 Mar 2026", "10.00")],
        "month": [("March 2026", "35.00")],
        "action": [("Buy", "25.00"), ("Store credit", "10.00")],
        "budget": [("shop/toys", "20.00"), ("shop", "15.00")],
        "customer": [("c1", "30.00"), ("No customer", "5.00")],
    }.items():
        page = admin.get("report", by=by)
        for row, (name, net) in zip(page.rows, expected, strict=True):
            assert row.startswith(f"{name} ") and row.endswith(f" {net} USD"), by
    [drill] = [link for link in page.links if link.startswith("operations?")]
    assert admin.get(drill).ids() == ["b", "a"]
    rows = download(admin, "report.csv?by=customer")
    assert [(row["Customer"], row["Net"]) for row in rows] == [("c1", "30"), ("", "5")]


def test_any_id_leads_to_its_page(ledger, agent, admin, deliver):
    quote, operation, job = asked(agent), paid(agent, "a/b &c?", "1 USD"), deliver("e#1").job_id
    ledger.set_resource("item", version=1)
    deliver("twice"), deliver("twice", "other")
    for id, path in {
        quote.id: f"/quote?id={quote.id}",
        operation.approval_id: f"/quote?id={operation.quote_id}",
        " a/b &c? ": "/operation?id=a%2Fb+%26c%3F",
        operation.idempotency_key: "/operation?id=a%2Fb+%26c%3F",
        job: f"/job?id={job}",
        "e#1": "/event?source=feed&id=e%231",
        "other/twice": "/event?source=other&id=twice",
        "shop": "/budget?path=shop",
        "item": "/why?id=item",
        "twice": "/find?id=twice",
    }.items():
        page = admin.get("find", id=id)
        assert (page.status, page.path) == (200, path)
    assert {"event?source=feed&id=twice", "event?source=other&id=twice"} < set(page.links)
    missing = admin.get("find", id="unheard")
    assert (missing.status, "Nothing found" in missing.text) == (404, True)


def test_an_order_a_customer_and_a_reference_are_found_at_any_age(ledger, refunds, admin, clock):
    ledger.set_rule("shop", "cap", limit="100 USD", per="customer")
    ledger.set_rule("shop", "new", first=True, per="customer", observe=True)
    refunds.refund("A-1", 30)
    outside = ledger.record(
        "shop", "4 USD", action="refund", reference="re_9", labels={"customer": "c1"}
    )
    refunds.refund("B-1", 9, customer="c2")
    clock.advance(900 * DAY)
    request(refunds.refund, "A-2", 60)
    with refused("over_budget"):
        refunds.refund("A-3", 99)
    assert admin.get("find", id="re_9").path == f"/operation?id={outside.id}"
    assert "order A-1 key A-1, 1 Paid 30.00 USD" in admin.get("find", id="A-1").text
    assert "No payment was found for this." in admin.get("find", id="A-3").text
    assert "label?name=customer&value=c1" in admin.get("find", id="c1").links
    text = admin.get("label", name="customer", value="c1").text
    for fact in (
        "Customer c1 Paid 34.00 USD Came back Nothing On hold Nothing Payments 2",
        "Each customer may get 100.00 USD in all. “cap”, of shop 66.00 USD left",
        "Has been paid before",
        "Waiting for approval 60.00 USD",
        "It would pass the limit of the rule “cap”.",
    ):
        assert fact in text
    assert "B-1" not in text


def test_a_job_whose_refund_replayed_an_earlier_one_links_to_it(ledger, admin, deliver):
    @earmark.action(cost="5 USD", key="{order}")
    def refund(order: str):
        pass

    worker = earmark.Worker(ledger, [earmark.handler("pack")(lambda job: refund("A-1"))])
    jobs = [(deliver(id).job_id, worker.drain())[0] for id in ("first", "second")]
    first, second = (admin.get("job", id=id) for id in jobs)
    assert ("Already paid" in first.text, "Already paid" in second.text) == (False, True)
    assert first.ids() == second.ids() == [ledger.operations()[0].id]


def test_a_conflicts_two_contents_stand_side_by_side(admin, deliver):
    same = {f"field{n:03}": n for n in range(300)}
    deliver("e", data={"n": 1, "m": 7, "old": [1], **same, "text": "y" * 3000 + "first"})
    deliver("e", data={"n": True, "m": "7", **same, "text": "y" * 3000 + "second"})
    [link] = [x for x in admin.get("events?outcome=conflict").links if x.startswith("event?")]
    page = admin.get(link)
    assert "Workflow pack pack" in page.rows
    assert {row for row in page.rows if "differs" in row} == {
        "Data / N differs 1 Yes",
        "Data / M differs 7 7 (as text)",
        "Data / Old 1 differs 1 absent",
        f"Data / Text differs …{'y' * 100}first …{'y' * 100}second",
    }


def test_a_conflict_shows_no_content_of_another_tenant(ledger, person, deliver):
    ledger.set_budget("rival", limits="1 USD", approvers="rita", spenders="robot")
    ledger.set_workflow("theirs", actor="robot", budget="rival", sources="feed")
    deliver("e", data={"secret": "of the shop"})
    deliver("e", workflow="theirs", data={"secret": "of the rival"})
    for actor, other in (("dana", "of the rival"), ("rita", "of the shop")):
        someone = person(actor)
        listed = [x for x in someone.get("events").links if x.startswith("event?")]
        pages = [someone.get(address) for address in [*listed, "find?id=e"]]
        assert not any(other in page.html for page in pages)


def test_the_history_runs_from_the_event_to_the_receipt(ledger, agent, admin, deliver):
    @earmark.action(cost="60 USD", key="{order}")
    def refund(order: str):
        return {"receipt": "re_1"}

    worker = earmark.Worker(ledger, [earmark.handler("pack")(lambda job: refund("A-1"))])
    deliver("e")
    worker.drain()
    inbox = admin.get("")
    assert "Started by e from feed" in inbox.text
    assert "refused" not in admin.get("why", id="e").text
    admin.submit(inbox, "approve")
    worker.drain()
    page = admin.get("why", id="e")
    steps = [
        "came in",
        "asked to pay",
        "admin approved",
        "sent a payment",
        "It was paid: 60.00 USD",
    ]
    places = [page.text.rindex(step) for step in steps]
    assert places == sorted(places)
    assert not any(word in page.text for word in ("refused", "known"))
    assert "Receipt Receipt re_1" in admin.get("operation", id=page.ids()[0]).text


@pytest.mark.backends("sqlite")
def test_every_link_leads_to_a_page_before_and_after_pruning(ledger, agent, admin, clock, deliver):
    for n, data in enumerate([None, {}, [[]], "text", {"": 0.1, "big": 2**63 - 1}]):
        job = deliver(f"e{n}", data=data).job_id
        ledger.finish_job(job, ledger.claim_job(job).lease)
        deliver(f"e{n}", data={"other": data}, expires_at=clock.now() + DAY)
        sent(agent, f"o{n}", "0.000001 USD", args={"data": data} if n else {})
        agent.settle(f"o{n}", CLAIM, earmark.Applied(data))

    def most_alike(kind):
        return 10 if "id" in kind else 1

    assert "Receipt Content text" in crawl(admin, most_alike=most_alike)["operation?id=o3"].text
    clock.advance(90 * DAY)
    ledger.prune(older_than=DAY)
    pages = crawl(admin, most_alike=most_alike)
    assert "What was asked This is no longer kept." in pages["operation?id=o3"].text
    assert "What it said is no longer kept." in pages["event?source=feed&id=e3"].text


@pytest.fixture
def release_1(backend, database, clock):
    restore(1, backend, database)
    clock.set(END)


def test_what_release_1_stored_has_its_pages_and_its_answers(release_1, admin):
    pages = crawl(admin, most_alike=lambda kind: 30 * ("id" in kind) or len(kind) < 3)
    assert "Rejected by dana. Too much." in pages["answered"].text
    assert {"rejected", "revoked"} <= set(pages["answered"].ids("quote"))
    assert "granted" not in pages["answered"].ids("quote")
    assert "Under review." in pages["budgets"].text
