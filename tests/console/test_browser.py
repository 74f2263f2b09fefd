"""The console in Chromium. Playwright keeps an event loop running, so it lives in this module alone."""

import json
import re
import signal
import subprocess
import sys
from contextlib import closing
from datetime import timedelta

import httpx2
import pytest
from fastapi import FastAPI
from playwright.sync_api import expect, sync_playwright
from support.console import asked, paid, sent
from support.programs import program
from support.proxy import behind_tls
from support.senders import SECRET, signed
from support.server import running
from support.spending import figures

import earmark
from earmark.console import sign_in_link
from earmark.server import create_app

pytestmark = pytest.mark.backends("sqlite")
QUIET = "gpu quic background-networking component-update sync"
PATIENCE = 120_000
MARKUP = "</td></table><img src=x onerror=alert(1)><script>alert(2)</script>"
expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="module")
def tab():
    chromium = program("chromium", "install your system's chromium package")
    with sync_playwright() as playwright:
        flags = [f"--disable-{feature}" for feature in QUIET.split()]
        page = playwright.chromium.launch(executable_path=chromium, args=flags).new_page()
        page.set_default_timeout(PATIENCE)
        yield page


@pytest.fixture
def page(tab):
    """A tab that fails its test on a policy violation, a script's error, or a second host."""
    faults, hosts = [], set()
    listeners = {
        "console": lambda m: faults.append(m.text) if "Security Policy" in m.text else None,
        "pageerror": lambda error: faults.append(error.message),
        "dialog": lambda dialog: (faults.append(dialog.message), dialog.dismiss()),
        "request": lambda request: hosts.add(request.url.split("/")[2]),
    }
    tab.goto("about:blank")
    tab.context.clear_cookies()
    tab.set_viewport_size({"width": 1280, "height": 800})
    for event, listener in listeners.items():
        tab.on(event, listener)
    yield tab
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert faults == []
    assert len(hosts) == 1


def enter(page, link):
    page.goto(link)
    expect(page.get_by_role("heading", name="Inbox")).to_be_visible()
    page.wait_for_load_state()


@pytest.fixture
def sign_in(page, ledger, url):
    return lambda actor: enter(page, sign_in_link(url, ledger.create_token(actor)))


def press(page, name):
    page.get_by_role("button", name=name).click()


def test_approving_by_keyboard_under_a_prefix(page, ledger, agent):
    quote, host = asked(agent), FastAPI()
    host.mount("/ops/money", create_app(ledger))
    with running(host) as url:
        page.goto(f"{url}/ops/money/find?id=shop")
        expect(page.get_by_label("Token")).to_be_focused()
        page.keyboard.insert_text(ledger.create_token("dana"))
        page.keyboard.press("Enter")
        page.wait_for_url("**/ops/money/budget?path=shop")
        assert page.evaluate("document.cookie") == ""
        assert page.evaluate("getComputedStyle(document.body).margin") == "0px"
        page.keyboard.press("/")
        page.keyboard.insert_text(quote.id)
        page.keyboard.press("Enter")
        page.wait_for_url("**/ops/money/quote?*")
        # The link that skips the navigation; the inbox, the budget twice and Details; the button.
        for key in ("Tab", "Enter", *["Tab"] * 5):
            page.keyboard.press(key)
        expect(page.get_by_role("button", name="Approve 60.00 USD")).to_be_focused()
        page.keyboard.press("Enter")
        expect(page.get_by_role("status")).to_have_text("You approved Buy for 60.00 USD.")
    assert ledger.review(quote.id).approval.state == "granted"


def test_rejecting(page, ledger, agent, sign_in):
    quote = asked(agent)
    sign_in("dana")
    assert "earmark_" not in page.url
    press(page, "Reject")
    page.keyboard.insert_text("Too dear")
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_have_text("You rejected Buy for 60.00 USD.")
    approval = ledger.review(quote.id).approval
    assert (approval.state, approval.reason) == ("rejected", "Too dear")


def test_resolving(page, ledger, agent, clock, sign_in):
    sent(agent, "o")
    clock.advance(timedelta(minutes=5))
    sign_in("dana")
    page.get_by_label("Paid", exact=True).check()
    page.get_by_label("Amount paid").fill("25")
    page.get_by_label("How you know").fill("On the statement")
    press(page, "Record it")
    expect(page.get_by_role("status")).to_have_text(
        "You recorded Buy for 40.00 USD as paid: 25.00 USD."
    )
    assert figures(ledger, "shop") == (0, 25, 15, 975)


def test_a_stale_form_changes_nothing_and_says_who_came_first(page, ledger, agent, sign_in):
    quote = asked(agent)
    sign_in("dana")
    ledger.acting_as("luis").reject(quote.id, reason="A fraud")
    press(page, "Approve")
    expect(page.get_by_role("alert")).to_contain_text("already rejected by luis. A fraud")
    expect(page.get_by_role("button", name="Approve")).to_have_count(0)
    assert "dana" not in ledger.review(quote.id).approval.votes


def test_the_second_half_of_a_double_click_approves_nothing(page, ledger, agent, sign_in):
    quote = asked(agent)
    sign_in("dana")
    page.get_by_role("button", name="Approve").hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    press(page, "Reject")
    press(page, "Yes, reject")
    expect(page.get_by_role("status")).to_have_text("You rejected Buy for 60.00 USD.")
    assert "dana" not in ledger.review(quote.id).approval.votes


def test_a_link_does_not_replace_a_sign_in_unasked(page, ledger, url, sign_in):
    sign_in("dana")
    page.goto(sign_in_link(url, ledger.create_token("luis")))
    expect(page.get_by_text("You are signed in as dana")).to_be_visible()
    press(page, "Sign in")
    expect(page.locator(".who")).to_contain_text("luis")


def test_markup_and_direction_marks_in_arguments_stay_text(page, agent, sign_in):
    args = {"memo": MARKUP, "to": "\u202eevE\u202c\u200b", "<i>\u2067": "two\nlines"}
    asked(agent, action="<b>pay</b>", args=args)
    sign_in("dana")
    names, values = (page.locator(f".fields {part}").all_inner_texts() for part in ("dt", "dd"))
    assert dict(zip(names, values, strict=True)) == {
        "Memo": MARKUP,
        "To": "[U+202E]evE[U+202C][U+200B]",
        "<i>[U+2067]": "two\nlines",
    }
    page.get_by_role("link", name="<b>pay</b>").click()
    press(page, "Reject")
    page.get_by_label("Why?").fill(MARKUP)
    press(page, "Yes, reject")
    expect(page.get_by_role("status")).to_have_text("You rejected <b>pay</b> for 60.00 USD.")
    expect(page.locator(".timeline")).to_contain_text(MARKUP)
    expect(page.locator("main :is(img, script)")).to_have_count(0)
    assert not re.search("[\u200b\u202a-\u202e\u2066-\u2069]", page.content())


def test_every_page_fits_a_phone_whatever_it_holds(page, ledger, agent, clock, url, sign_in):
    long, path = "W" * 100, "shop/" + "W" * 60
    ledger.set_budget(path, limits="999999999999.999999 USD/day")
    ledger.set_workflow(long, actor="agent", budget=path, sources=long)
    for data in (long, long * 2):
        ledger.deliver(long, earmark.Event(id=long, workflow=long, data={long: data}))
    job = ledger.jobs()[0].id
    quote = asked(
        agent, "123456789012.123456 USD", action=long, args={long: long * 3}, labels={"who": long}
    )
    ledger.acting_as("dana").approve((other := asked(agent, labels={"who": long})).id, other.digest)
    paid(agent, "paid", "1 USD", path, {long: long}, labels={"who": long})
    sent(agent, long, "1 USD", path, action=long)
    clock.advance(timedelta(minutes=5))
    page.set_viewport_size({"width": 360, "height": 740})
    sign_in("admin")
    # A panel hides what overflows it, so look inside panels too. Only a list may cut a cell short.
    too_wide = """() => [document.documentElement, ...document.querySelectorAll(".panel")]
        .filter(box => box.scrollWidth > box.clientWidth).map(box => box.outerHTML.slice(0, 99))"""
    for address in (
        *("", "budgets", "operations", "events", "jobs", "sign-in", f"why?id={job}"),
        *(f"find?id={id}" for id in (quote.id, "paid", job, path, f"{long}/{long}")),
        *(f"operation?id={long}", "answered", "report?by=who", f"label?name=who&value={long}"),
        f"find?id={long}",
    ):
        assert page.goto(f"{url}/{address}").status == 200, address
        assert page.evaluate(too_wide) == [], address


def test_the_demo_prints_a_link_and_its_worker_pays_what_is_approved(page, backend):
    command = [sys.executable, "-m", "earmark.cli", "demo", "--serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as demo:
        try:
            enter(page, re.search(r"http://127\.0\.0\.1:\S+", demo.stdout.readline())[0])
            kinds = page.get_by_role("navigation", name="Kinds").get_by_role("link")
            expect(kinds).to_have_text(
                ["Waiting for approval 2", "Outcome not known 1", "Needs a check 2"]
            )
            page.locator(".approval h3").get_by_role("link", name="refund").click()
            press(page, "Approve 129.00 USD")
            expect(page.get_by_role("status")).to_be_visible()
            while "It was paid: 129.00 USD" not in page.inner_text("main"):
                page.wait_for_timeout(500)
                page.reload()
            demo.send_signal(signal.SIGINT)
            assert demo.wait(120) in (0, 130)
        finally:
            demo.kill()


@pytest.fixture
def phone(tab):
    size = {"width": 390, "height": 740}
    options = {"viewport": size, "has_touch": True, "is_mobile": True, "ignore_https_errors": True}
    with closing(tab.context.browser.new_context(**options)) as context:
        context.set_default_timeout(PATIENCE)
        yield context.new_page()


def middle_of(button):
    button.scroll_into_view_if_needed()
    box = button.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_two_taps_on_reject_are_one_answer(phone, ledger, agent, url, clock):
    first = asked(agent)
    clock.advance(timedelta(seconds=1))
    second = asked(agent)
    enter(phone, sign_in_link(url, ledger.create_token("dana")))
    place = middle_of(phone.get_by_role("button", name="Reject").first)
    phone.touchscreen.tap(*place)
    phone.wait_for_timeout(200)
    phone.touchscreen.tap(*place)
    expect(phone.get_by_role("status")).to_have_text("You rejected Buy for 60.00 USD.")
    assert [ledger.review(q.id).approval.state for q in (first, second)] == ["rejected", "pending"]


def test_a_tap_that_lands_on_the_next_cards_approve_does_nothing(phone, ledger, agent, url, clock):
    asked(agent)
    clock.advance(timedelta(seconds=1))
    second = asked(agent)
    enter(phone, sign_in_link(url, ledger.create_token("dana")))
    # Time stands still in the next page, so the tap comes in its first moment on any machine.
    devtools = phone.context.new_cdp_session(phone)
    devtools.send("Animation.setPlaybackRate", {"playbackRate": 0})
    phone.get_by_role("button", name="Approve").first.tap()
    expect(phone.get_by_role("status")).to_be_visible()
    phone.touchscreen.tap(*middle_of(phone.get_by_role("button", name="Approve")))
    devtools.send("Animation.setPlaybackRate", {"playbackRate": 1})
    phone.get_by_role("button", name="Reject").tap()
    phone.get_by_role("button", name="Yes, reject").tap()
    expect(phone.get_by_role("status")).to_have_text("You rejected Buy for 60.00 USD.")
    assert "dana" not in ledger.review(second.id).approval.votes


@pytest.mark.backends("postgres")
def test_a_webhooks_refund_is_approved_on_a_phone_behind_a_tls_proxy(
    phone, ledger, agent, url, clock, monkeypatch, tmp_path
):
    monkeypatch.setenv("HOOK_SECRET", SECRET)
    ledger.set_workflow("refunds", actor="agent", budget="shop", sources="store")
    route = {"workflow": "refunds", "labels": {"customer": "customer.name"}}
    ledger.set_source("store", kind="shopify", secret_env="HOOK_SECRET", routes=route)
    refunded = []

    @earmark.action(cost="{total} USD", key="{order}", labels={"order": "{order}"})
    def refund(order: str, total: int):
        refunded.append((order, total))

    work = earmark.handler("refunds")(lambda job: refund(job.event.data["order"], 75))
    worker = earmark.Worker(ledger, [work])
    body = json.dumps({"order": "A-77", "customer": {"name": "Zoë"}}).encode()
    with behind_tls(url, "/ops/money", tmp_path) as (public, trust):
        with httpx2.Client(verify=trust, trust_env=False) as store:
            hook = store.post(
                f"{public}/hooks/store", content=body, headers=signed("shopify", body)
            )
        assert hook.status_code == 200
        worker.drain()
        phone.goto(f"{public}/find?id={ledger.inbox()[0].id}")
        phone.get_by_label("Token").fill(ledger.create_token("dana"))
        phone.get_by_role("button", name="Sign in").tap()
        expect(phone.locator(".card")).to_contain_text("d1/refunds from store")
        phone.get_by_role("button", name="Approve 75.00 USD").tap()
        expect(phone.get_by_role("status")).to_have_text(
            "You approved Refund for 75.00 USD (A-77)."
        )
        worker.drain()
        phone.get_by_role("link", name="customer Zoë", exact=True).tap()
        expect(phone.locator(".stats")).to_contain_text("75.00 USD")
        phone.get_by_role("link", name="See all, or download").tap()
        with phone.expect_download() as saved:
            phone.get_by_role("link", name="Download CSV").tap()
        assert "customer: Zoë, order: A-77" in saved.value.path().read_text(encoding="utf-8-sig")
        [cookie] = [c for c in phone.context.cookies() if c["name"] == "earmark_token"]
        assert (cookie["path"], cookie["secure"]) == ("/ops/money", True)
    assert refunded == [("A-77", 75)]
