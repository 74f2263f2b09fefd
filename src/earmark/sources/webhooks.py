"""What the kinds of webhook have in common: a reader and, except for CloudEvents, a signature."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable, Mapping
from hashlib import sha256

from earmark.admission.routes import Routed, route
from earmark.admission.sources import Source, SourceKind
from earmark.sources import cloudevents, github, shopify, slack, standard_webhooks, stripe, zendesk
from earmark.sources.payloads import MissingHeader, unreadable
from earmark.sources.signatures import Seal
from earmark.values.errors import Denied, InvalidInput

READERS = {
    SourceKind.GITHUB: github.read,
    SourceKind.STRIPE: stripe.read,
    SourceKind.STANDARD_WEBHOOKS: standard_webhooks.read,
    SourceKind.SHOPIFY: shopify.read,
    SourceKind.ZENDESK: zendesk.read,
    SourceKind.SLACK: slack.read,
    SourceKind.CLOUDEVENTS: cloudevents.read,
}
_SEALS = {
    SourceKind.GITHUB: github.seal,
    SourceKind.STRIPE: stripe.seal,
    SourceKind.STANDARD_WEBHOOKS: standard_webhooks.seal,
    SourceKind.SHOPIFY: shopify.seal,
    SourceKind.ZENDESK: zendesk.seal,
    SourceKind.SLACK: slack.seal,
}


def seal_of(source: Source, headers: Mapping[str, str]) -> Seal:
    """What a request's body must match. A source with no secret accepts nothing."""
    if source.kind not in _SEALS or not (keys := _keys(source)):
        raise Denied(f"This server has no secret for {source.name}. Its log says which to set.")
    return _SEALS[source.kind](headers, keys, time.time())


def events_in(source: Source, headers: Mapping[str, str], body: bytes) -> list[tuple[Routed, int]]:
    """A verified request's events, each with its share of the body's size."""
    try:
        messages = READERS[SourceKind(str(source.kind))](headers, body)
        routed = [one for message in messages for one in route(source.routes, message)]
    except InvalidInput as error:
        # A publisher of CloudEvents is the user's own program, which can mend what it sends.
        if source.kind not in _SEALS or isinstance(error, MissingHeader):
            raise
        # Any other sender would only send the same bytes again, and in the end drop the webhook.
        return [(unreadable(sha256(body).hexdigest()[:32], body, error), len(body))]
    return [(one, len(body) // len(messages)) for one in routed]


def warnings(sources: Iterable[Source]) -> list[str]:
    """What to tell whoever starts a server for these sources."""
    found = []
    for one in sources:
        if one.secret_env and not _keys(one):
            form = " as whsec_ and base64" if one.kind is SourceKind.STANDARD_WEBHOOKS else ""
            found.append(
                f"The source {one.name} has no secret, so it accepts nothing. "
                f"Set {' or '.join(one.secret_env)}{form}, and start again."
            )
        elif one.kind in READERS and not one.routes:
            found.append(f"The source {one.name} has no routes, so it makes no events. Add one.")
    return found


def _keys(source: Source) -> list[bytes]:
    # A file's last newline is no part of a secret, and an empty key would let anyone sign.
    secrets = (os.environ.get(name, "").strip() for name in source.secret_env)
    decode = (
        standard_webhooks.key_of if source.kind is SourceKind.STANDARD_WEBHOOKS else os.fsencode
    )
    return [key for secret in secrets if (key := decode(secret))]
