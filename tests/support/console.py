"""Using the console as a browser would, without one: cookies, redirects and a page's own forms."""

import csv
import io
import re
from collections import Counter
from html import unescape
from html.parser import HTMLParser
from urllib.parse import parse_qsl

import httpx2

import earmark
from support.spending import approved, reserved

CLAIM = "claim-0123456789abcdef"
_BLOCKS = {"td", "th", "dt", "dd", "li", "p", "div", "h1", "h2", "h3", "h4", "button", "nav"}
_BLOCKS |= {"small", "option", "summary", "label"}


class Page(HTMLParser):
    """A response's words, its links, and the fields that each form carries.

    The ids under "Details" are in `details`, and not in `text`.
    """

    def __init__(self, response):
        super().__init__()
        self.response, self.status, self.html = response, response.status_code, response.text
        self.path = response.url.raw_path.decode()
        self.links, self.forms, self.rows, self.older = [], [], [], None
        self._words, self._row, self._in_main = [], 0, False
        self.details, self._in_code = [], False
        self.feed(self.html)
        self.text = self._since(0)

    def _since(self, start):
        return " ".join("".join(self._words[start:]).split())

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        self._in_main |= tag == "main"
        self._in_code = tag == "code"
        self._words += " " * (tag in _BLOCKS)
        if tag == "a":
            self.links.append(attrs["href"])
            self.older = attrs["href"] if attrs.get("rel") == "next" else self.older
        elif tag == "form":
            self.forms.append((attrs["action"], {}))
        elif tag == "input" and attrs.get("type") == "hidden":
            self.forms[-1][1][attrs["name"]] = attrs["value"]
        elif tag == "tbody":
            self._row = len(self._words)

    def handle_endtag(self, tag):
        self._in_code = False
        if tag == "tr" and self._row:
            self.rows.append(self._since(self._row))
            self._row = len(self._words)
        elif tag == "tbody":
            self._row = 0

    def handle_data(self, data):
        if self._in_code:
            self.details.append(data)
        elif self._in_main:
            self._words.append(data)

    @property
    def banner(self):
        """The tone and the words of the message at the top."""
        [(tone, words)] = re.findall('<p class="banner (\\w+)" role="\\w+">(.*?)</p>', self.html)
        return tone, unescape(re.sub("<.*?>", "", words))

    def ids(self, record="operation"):
        """The records that it links to, each once."""
        found = (link.partition("id=")[2] for link in self.links if link.startswith(f"{record}?"))
        return list(dict.fromkeys(found))

    def form(self, action):
        [fields] = [fields for name, fields in self.forms if name == action]
        return fields

    @property
    def actions(self):
        return {name for name, _ in self.forms} - {"find", "sign-out"}


class Person:
    def __init__(self, url):
        self.http = httpx2.Client(
            base_url=url, follow_redirects=True, verify=False, trust_env=False, timeout=120
        )

    def get(self, address, **parameters):
        return Page(self.http.get(address, params=parameters or None))

    def post(self, action, fields, **headers):
        return Page(self.http.post(action, data=fields, headers=headers))

    def submit(self, page, action, **typed):
        return self.post(action, page.form(action) | typed)

    def sign_in(self, token):
        return self.submit(self.get("sign-in"), "sign-in", token=token)


def shop(ledger):
    """A budget whose agent needs dana or luis above 50 USD. It returns the agent's ledger."""
    ledger.set_budget(
        "shop",
        limits="1000 USD",
        approve_above="50 USD",
        spenders="agent",
        approvers=["dana", "luis"],
    )
    return ledger.acting_as("agent")


def asked(agent, amount="60 USD", **fields):
    return approved(agent, amount, "shop", **fields)[0]


def sent(agent, id, amount="40 USD", budget="shop", **fields):
    """An operation that was dispatched, and has had no answer."""
    reserved(agent, id, amount, budget, **fields)
    return agent.claim_dispatch(id, CLAIM).operation


def paid(agent, id, amount, budget="shop", result=None, **fields):
    sent(agent, id, amount, budget, **fields)
    return agent.settle(id, CLAIM, earmark.Applied(result))


def crawl(someone, *starts, most_alike=None):
    """Every page that links lead to, by address. `most_alike` bounds those of one kind and query."""
    pages, ahead, seen = {}, list(starts or ["./"]), Counter()
    while ahead:
        address = ahead.pop(0).removeprefix("./")
        page, _, query = address.partition("?")
        kind = page, *sorted(name for name, _ in parse_qsl(query))
        if address in pages or address.startswith("#") or page.endswith(".csv"):
            continue
        seen[kind] += 1
        if most_alike is None or seen[kind] <= most_alike(kind):
            pages[address] = shown = someone.get(address)
            assert shown.status == 200, address
            ahead += shown.links
    return pages


def download(someone, address):
    answer = someone.http.get(address).raise_for_status()
    assert answer.headers["content-type"].startswith("text/csv")
    return list(csv.DictReader(io.StringIO(answer.content.decode("utf-8-sig"))))
