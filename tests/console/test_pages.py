"""What the lists, the budgets and the timeline say."""

from datetime import timedelta

import pytest
from support.console import asked, paid, sent
from support.spending import reserved

import earmark
from earmark.console import listing

DAY = timedelta(days=1)


@pytest.fixture
def admin(person):
    return person("admin")


@pytest.fixture
def deliver(ledger, agent):
    ledger.set_workflow("pack", actor="agent", budget="shop", sources=["feed", "other"])
    return lambda id, source="feed", workflow="pack", **fields: ledger.deliver(
        source, earmark.Event(id=id, workflow=workflow, **fields)
    )


def ids(page, record="operation"):
    return [link.partition("id=")[2] for link in page.links if link.startswith(f"{record}?")]


def walk(someone, address):
    pages = [someone.get(address)]
    while pages[-1].older:
        pages.append(someone.get(pages[-1].older))
    return pages


def test_empty_pages_say_what_to_do_next(admin, person):
    for address, advice in {
        "": "approve_above",
        "budgets": "earmark apply",
        "operations": "@earmark.action",
        "events": "earmark deliver",
        "jobs": "earmark worker",
        "jobs?state=failed": "Clear the filters",
        "why": "Paste an id",
    }.items():
        assert advice in admin.get(address).text
    for address in ("", "budgets", "operations", "events", "jobs"):
        assert "Ask an admin to add newcomer" in person("newcomer").get(address).text


def test_bars_split_each_limit_into_committed_reserved_unknown_and_available(ledger, agent, admin):
    ledger.set_budget("shop/toys", limits=["100 USD/day", "10 calls"])
    ledger.set_rate("EUR", "USD", "2")
    paid(agent, "a", "12.5 USD", "shop/toys")
    reserved(agent, "b", "10 EUR", "shop/toys")
    sent(agent, "c", "30 USD", "shop/toys")
    reserved(agent, "d", "5 USD", "shop")
    page = admin.get("budgets")
    for bar in (
        "932.50 USD available of 1000 USD 12.50 USD committed 25 USD reserved 30 USD unknown",
        "37.50 USD available of 100 USD/day resets in 12 h 12.50 USD committed 20 USD reserved 30",
        "7 calls available of 10 calls 1 calls committed 1 calls reserved 1 calls unknown",
    ):
        assert bar in page.text
    assert '<rect class="unknown" x="32.5%" width="30.0%"' in page.html
    assert ids(admin.get("budget", path="shop"))[:3] == ["c", "b", "d"]


@pytest.mark.parametrize("limit", ["900 USD/day", "900 USD"])
def test_spending_over_time_is_by_the_budgets_own_days(ledger, agent, admin, clock, limit):
    ledger.set_budget("shop", limits=limit, timezone="Pacific/Auckland")
    paid(agent, "a", "10 USD")  # Noon on 2 March in UTC is 01:00 on 3 March there.
    clock.advance(2 * DAY)
    paid(agent, "b", "20 USD")
    paid(agent, "c", "7 USD")
    ledger.credit("c", "2 USD", key="back")
    sent(agent, "d", "40 USD")
    text = admin.get("budget", path="shop").text
    assert "35 USD committed since 04 Feb, by day" in text
    assert "As figures 05 Mar 25 USD 04 Mar 0 USD 03 Mar 10 USD 02 Mar 0 USD" in text


@pytest.mark.parametrize(
    ("gap", "caption"),
    [
        (timedelta(0), "At least 10 USD committed since 12:00, by minute"),
        (timedelta(hours=1), "At least 6 USD committed since 02 Mar 14:00, by hour"),
        (5 * DAY, "At least 6 USD committed since 12 Mar, by day"),
        (20 * DAY, "time 4 USD committed since 22 Apr, by day"),
    ],
)
@pytest.mark.backends("sqlite")
def test_a_busy_budgets_chart_says_that_it_is_partial(
    agent, admin, clock, monkeypatch, gap, caption
):
    monkeypatch.setattr(listing, "REACH", 3)
    for n in range(5):
        clock.advance(gap * bool(n))
        paid(agent, f"o{n}", "2 USD")
    assert caption in admin.get("budget", path="shop").text


def test_a_role_on_a_child_shows_nothing_of_its_parent(ledger, agent, person):
    ledger.set_budget("shop/toys", limits="100 USD", approvers="tom")
    ledger.set_budget("shop/toys-old", limits="77 USD")
    paid(agent, "other", "33 USD", "shop/toys-old")
    paid(agent, "own", "5 USD", "shop/toys")
    tom = person("tom")
    for address in ("budgets", "budget?path=shop/toys", "operations", "find?id=own"):
        text = tom.get(address).text
        assert "5 USD" in text
        assert not any(fact in text for fact in ("1000", "77 USD", "33 USD", "dana")), address


def test_operations_are_filtered_and_counted(ledger, agent, admin, clock):
    ledger.set_budget("shop/toys", spenders="robot")
    paid(agent, "a", "1 USD", action="refund")
    clock.advance(DAY)
    paid(ledger.acting_as("robot"), "b", "2 USD", "shop/toys")
    sent(agent, "c", "3 USD", "shop/toys")
    reserved(agent, "d", "4 USD", "shop")
    agent.cancel("d")
    assert "all unknown 1 succeeded 2 released 1" in admin.get("operations").text
    assert "all unknown 1 succeeded 1 Filters" in admin.get("operations?budget=shop/toys").text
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
    }.items():
        assert ids(admin.get(f"operations?{query}")) == list(expected), query


def test_events_and_jobs_are_filtered_and_counted(ledger, admin, deliver):
    ledger.set_resource("item", version=1)
    done = deliver("a").job_id
    ledger.finish_job(done, ledger.claim_job(done).lease)
    waiting = deliver("b", "other", resource="item", version=2).job_id
    deliver("c", workflow="unheard")
    assert "all admitted 1 ahead 1 denied 1" in admin.get("events").text
    assert "all waiting 1 succeeded 1" in admin.get("jobs").text
    for query, id in {"outcome=denied": "c", "source=other": "b", "workflow=unheard": "c"}.items():
        assert ids(admin.get(f"events?{query}"), "event") == [id]
    for query, id in {"state=succeeded": done, "resource=item": waiting}.items():
        assert ids(admin.get(f"jobs?{query}"), "job") == [id]


def test_paging_gives_each_row_once_however_far_a_page_may_look(
    ledger, agent, admin, person, clock, monkeypatch
):
    ledger.set_budget("shop/toys", approvers="tom")
    for n in range(60):
        clock.advance(timedelta(seconds=n % 4 == 0))
        reserved(agent, f"{n:02}", "1 USD", "shop" if n % 2 else "shop/toys", action=f"a{n % 30}")
    newest_first = [f"{n:02}" for n in range(59, -1, -1)]
    assert [ids(page) for page in walk(admin, "operations")] == [
        newest_first[:50],
        newest_first[50:],
    ]
    monkeypatch.setattr(listing, "REACH", 10)
    assert "reserved 10+" in admin.get("operations").text
    for someone, query, expected in (
        (admin, "", newest_first),
        (admin, "state=reserved", newest_first),
        (admin, "action=a3", ["33", "03"]),
        (person("tom"), "", newest_first[1::2]),
    ):
        pages = walk(someone, f"operations?{query}")
        assert [id for page in pages for id in ids(page)] == expected, query
    assert "Looked back to 2026-03-02 12:00:13 UTC" in admin.get("operations?action=a3").text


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
        "twice": "/why?id=twice",
    }.items():
        page = admin.get("find", id=id)
        assert (page.status, page.path) == (200, path)
    assert {"event?source=feed&id=twice", "event?source=other&id=twice"} < set(page.links)
    missing = admin.get("find", id="unheard")
    assert missing.status == 404
    assert "no record with the id unheard" in missing.text


def test_a_conflicts_two_contents_stand_side_by_side(admin, deliver):
    same = {f"field{n:03}": n for n in range(300)}
    deliver("e", data={"n": 1, "old": "x", **same, "text": "y" * 3000 + "first"})
    deliver("e", data={"n": True, **same, "text": "y" * 3000 + "second"})
    [link] = [x for x in admin.get("events?outcome=conflict").links if x.startswith("event?")]
    page = admin.get(link)
    assert 'workflow "pack" "pack"' in page.rows
    assert [row for row in page.rows if "differs" in row] == [
        "data.n differs 1 true",
        'data.old differs "x" absent',
        f'data.text differs …{"y" * 100}first" …{"y" * 100}second"',
    ]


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


def test_why_runs_from_the_event_to_the_receipt(ledger, agent, admin, deliver):
    @earmark.action(cost="60 USD", key="{order}")
    def refund(order: str):
        return {"receipt": "re_1"}

    worker = earmark.Worker(ledger, [earmark.handler("pack")(lambda job: refund("A-1"))])
    deliver("e")
    worker.drain()
    inbox = admin.get("")
    assert "Event e from feed, for the workflow pack" in inbox.text
    admin.submit(inbox, "approve")
    worker.drain()
    page = admin.get("why", id="e")
    steps = ["was admitted", "proposed refund", "admin approved", "called refund", "was committed"]
    places = [page.text.rindex(step) for step in steps]
    assert places == sorted(places)
    [link] = {link for link in page.links if link.startswith("find?id=op_")}
    assert 'Receipt receipt "re_1"' in admin.get(link).text


@pytest.mark.backends("sqlite")
def test_every_link_leads_to_a_page_before_and_after_pruning(ledger, agent, admin, clock, deliver):
    for n, data in enumerate([None, {}, [[]], "text", {"": 0.1, "big": 2**63 - 1}]):
        job = deliver(f"e{n}", data=data).job_id
        ledger.finish_job(job, ledger.claim_job(job).lease)
        deliver(f"e{n}", data={"other": data}, expires_at=clock.now() + DAY)
        paid(agent, f"o{n}", "0.000001 USD", result=data, args={"data": data} if n else {})

    def crawl():
        pages, ahead = {}, ["./"]
        while ahead:
            if (address := ahead.pop()) not in pages and not address.startswith(("#", "why?")):
                pages[address] = page = admin.get(address)
                assert page.status == 200, address
                ahead += page.links
        return pages

    assert 'Receipt "text"' in crawl()["operation?id=o3"].text
    clock.advance(90 * DAY)
    ledger.prune(older_than=DAY)
    pages = crawl()
    assert "Arguments pruned" in pages["operation?id=o3"].text
    assert "Its data was pruned." in pages["event?source=feed&id=e3"].text
