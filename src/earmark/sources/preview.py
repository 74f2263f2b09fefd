"""What a saved payload would become. It lacks the headers that came with it, so they are made up."""

from __future__ import annotations

from codecs import BOM_UTF8

from earmark.admission.routes import Message, Routed, route
from earmark.admission.sources import Source, SourceKind
from earmark.sources import cloudevents, github, shopify, slack, standard_webhooks, stripe, zendesk
from earmark.sources.broker import Record, messages_in
from earmark.sources.intake import check_size
from earmark.values.errors import InvalidInput
from earmark.values.records import replace

DELIVERY = "DELIVERY"


def preview(source: Source, body: bytes, type: str | None) -> tuple[list[str] | None, list[Routed]]:
    """The payload's types and its events. With no type to go by, every route is tried."""
    check_size(len(body))
    messages = _messages(source.kind, body, (type or DELIVERY))
    if type is None and any(one.type.partition(".")[0] == DELIVERY for one in messages):
        every = [replace(one, on=("*",)) for one in source.routes]
        return None, [routed for one in messages for routed in route(every, one)]
    types = list(dict.fromkeys(one.type for one in messages))
    if type is not None and not {type, f"{type}."} & {t[: len(type) + 1] for t in types}:
        raise InvalidInput(f"The payload's own type is {', '.join(types)}. Check --type.")
    return types, [routed for one in messages for routed in route(source.routes, one)]


def _messages(kind: SourceKind | None, body: bytes, type: str) -> list[Message]:
    match kind:
        case SourceKind.GITHUB:
            name = type.partition(".")[0]
            return github.read({"x-github-delivery": DELIVERY, "x-github-event": name}, body)
        case SourceKind.STRIPE:
            return stripe.read({}, body)
        case SourceKind.STANDARD_WEBHOOKS:
            return standard_webhooks.read({"webhook-id": DELIVERY}, body)
        case SourceKind.SHOPIFY:
            return shopify.read({"x-shopify-webhook-id": DELIVERY, "x-shopify-topic": type}, body)
        case SourceKind.ZENDESK:
            return zendesk.read({"x-zendesk-webhook-invocation-id": DELIVERY}, body)
        case SourceKind.SLACK:
            try:
                return slack.read({}, body)
            except slack.Challenge:
                raise InvalidInput("This is Slack's test of the address. Save an event.") from None
        case SourceKind.CLOUDEVENTS:
            several = body.removeprefix(BOM_UTF8).lstrip().startswith(b"[")
            media_type = cloudevents.BATCH if several else cloudevents.STRUCTURED
            return cloudevents.read({"content-type": media_type}, body)
    return messages_in(Record(DELIVERY, type, {}, body))
