"""Refunds and payments through Stripe's own SDK. What is sent is always the amount that is held."""

from __future__ import annotations

import re
import sys
from abc import abstractmethod
from collections.abc import Coroutine, Iterable, Mapping
from datetime import UTC, datetime
from decimal import Decimal
from itertools import islice
from typing import Any, ClassVar, overload

from earmark.ledger.front import AsyncLedger, Ledger
from earmark.ledger.session import Session, complete
from earmark.receivers._action import NotNow, Service, none_if_pending
from earmark.spending.evidence import Accepted, Applied, NoEffect, Pending
from earmark.spending.following import follow_payment
from earmark.spending.records import Call, Operation
from earmark.spending.references import is_idempotency_key
from earmark.values.amount import ONE, Amount, from_micros
from earmark.values.errors import InvalidInput, missing_extra, shown
from earmark.values.labels import Labels

try:
    import stripe
except ModuleNotFoundError as error:
    raise missing_extra("The Stripe receiver", "stripe") from error

__all__ = ["Payments", "Refunds"]

_MAX_LISTED = 5000
_KEY = "earmark_key"
_NO_DECIMALS = "BIF CLP DJF GNF JPY KMF KRW MGA PYG RWF VND VUV XAF XOF XPF"
_DECIMALS = dict.fromkeys(_NO_DECIMALS.split(), 0) | dict.fromkeys(
    ("BHD", "JOD", "KWD", "OMR", "TND"), 3
)
_REFUSALS = (
    stripe.CardError,
    stripe.InvalidRequestError,
    stripe.AuthenticationError,
    stripe.PermissionError,
)


class _Stripe(Service):
    _may_enforce_deadline = False

    def __init__(self, client: stripe.StripeClient) -> None:
        if not isinstance(client, stripe.StripeClient):
            raise InvalidInput(
                f"{type(self).__name__} takes a client. Give it stripe.StripeClient(api_key)."
            )
        self._api = client.v1

    @abstractmethod
    def _prepare(self, call: Call) -> dict[str, Any]:
        """The request's own parameters. Nothing in here may move money."""

    @abstractmethod
    def _create(self, params: Any, options: stripe.RequestOptions) -> stripe.StripeObject: ...

    @abstractmethod
    def _list(self, call: Call) -> Iterable[stripe.StripeObject]:
        """Newest first. Search is not used, since it can lag by an hour."""

    @staticmethod
    @abstractmethod
    def _failure(made: Mapping[str, Any]) -> str | None:
        """Why it came to nothing, if it has for good."""

    def apply(self, call: Call, /) -> Applied | NoEffect:
        """Send `call`, once. An answer that settles nothing is raised."""
        try:
            params = {"amount": _minor_units(call.amount), **self._prepare(call)}
        except InvalidInput as error:
            return NoEffect(f"Nothing was sent to Stripe: {error}", keep_key=True)
        except stripe.StripeError as error:
            status = error.http_status
            reason = f"The payment could not be read first: {_cause(error)}"
            busy = status is None or status == 429 or status >= 500
            return NotNow(reason) if busy else NoEffect(reason, keep_key=True)
        # Not the digest: a restored ledger quotes afresh, and Stripe replays only equal requests.
        params["metadata"] = {_KEY: call.idempotency_key, "earmark_operation": call.operation_id}
        already_handling = sys.exception()
        try:
            made = self._create(
                params, {"idempotency_key": call.idempotency_key, "max_network_retries": 0}
            )
        except stripe.StripeError as error:
            if _is_rate_limit(error):
                return NotNow(_cause(error))
            if _never_connected(error, already_handling):
                return NotNow("Nothing was sent, since Stripe refused the connection")
            if isinstance(error, _REFUSALS):
                # Stripe checks the API key before it looks at the idempotency key.
                return NoEffect(_cause(error), keep_key=error.http_status == 401)
            if isinstance(error, stripe.IdempotencyError) and (found := self._later_try(call)):
                return found
            raise
        return self._evidence(made.to_dict())

    @none_if_pending
    def lookup(self, call: Call, /) -> Applied | NoEffect | None:
        """Find `call` by its idempotency key. Finding nothing, or something pending, gives None."""
        made = self._find(call)
        return None if made is None else self._evidence(made)

    def _find(self, call: Call) -> dict[str, Any] | None:
        for listed in islice(self._list(call), _MAX_LISTED) if call.args else ():
            made = listed.to_dict()
            if (made.get("metadata") or {}).get(_KEY) == call.idempotency_key:
                return made
        return None

    def _later_try(self, call: Call) -> Applied | None:
        """A payment that a restore forgot, made under this key by a try with another id."""
        try:
            made = self._find(call)
        except stripe.StripeError:
            return None
        if made is None or made["metadata"].get("earmark_operation") == call.operation_id:
            return None
        return found if isinstance(found := self._evidence(made), Applied) else None

    @classmethod
    def _evidence(cls, made: Mapping[str, Any]) -> Applied | NoEffect:
        if made["status"] != "succeeded":
            if (failure := cls._failure(made)) is None:
                raise Pending(made["id"])
            return NoEffect(f"Stripe's {made['id']} {failure}")
        currency = made["currency"].upper()
        amount = from_micros(made["amount"] * _micros_in_minor_unit(currency), currency)
        # The whole object holds a client secret, which neither the ledger nor a model should see.
        receipt = {"id": made["id"], "status": "succeeded", "amount": str(amount)}
        return Applied(receipt, amount, reference=made["id"])


class Refunds(_Stripe):
    """Refunds the call's amount from its argument `payment`, a PaymentIntent's or a charge's id.

    `client` is Stripe's. With `reverse_transfer`, the refund of a Connect charge also takes the money
    back from the connected account. A call's own argument of that name overrides it.
    """

    _name = "refund"
    _description = "Refund part or all of a payment, given by its Stripe id (pi_... or ch_...)."
    _parameters: ClassVar[Mapping[str, Any]] = {"payment": str, "amount": Decimal}

    def __init__(self, client: stripe.StripeClient, *, reverse_transfer: bool = False) -> None:
        super().__init__(client)
        self._reverse_transfer = _flag(reverse_transfer)

    @overload
    @staticmethod
    def follow(
        ledger: Ledger, event: Any, *, budget: str, action: str = ..., labels: Labels | None = ...
    ) -> Operation | None: ...
    @overload
    @staticmethod
    def follow(
        ledger: AsyncLedger,
        event: Any,
        *,
        budget: str,
        action: str = ...,
        labels: Labels | None = ...,
    ) -> Coroutine[Any, Any, Operation | None]: ...
    @staticmethod
    def follow(
        ledger: Ledger | AsyncLedger,
        event: Any,
        *,
        budget: str,
        action: str = "refund",
        labels: Labels | None = None,
    ) -> Operation | Coroutine[Any, Any, Operation | None] | None:
        """Bring `ledger` up to date with a webhook's `event`, whose signature you have checked.

        It settles a refund that is pending, and reverses one that has failed. One that was made
        elsewhere is recorded under `budget`, as `action` with `labels`. Events may come in any order
        and any number of times. The answer is the refund's operation, if it has one. Await it if the
        ledger is async.
        """
        if not isinstance(ledger, Ledger | AsyncLedger):
            raise InvalidInput("follow needs a ledger, from earmark.connect or connect_async.")
        flow = _follow(ledger._session, event, budget, action, labels)
        return complete(flow) if isinstance(ledger, Ledger) else flow

    def _payment(self, call: Call) -> dict[str, Any]:
        id = _id(call, "payment", "pi", "ch", "py")
        return {"payment_intent" if id.startswith("pi_") else "charge": id}

    def _prepare(self, call: Call) -> dict[str, Any]:
        params = self._payment(call)
        payments = self._api.payment_intents if "payment_intent" in params else self._api.charges
        # A refund names no currency, so 10 USD sent against a payment in yen would be 1000 JPY.
        currency = payments.retrieve(call.args["payment"]).currency.upper()
        if currency != call.amount.unit:
            raise InvalidInput(f"the payment is in {currency}, and the refund is {call.amount}.")
        chosen = call.args.get("reverse_transfer")
        if self._reverse_transfer if chosen is None else _flag(chosen):
            params["reverse_transfer"] = True
        return params

    def _create(self, params: Any, options: stripe.RequestOptions) -> stripe.StripeObject:
        return self._api.refunds.create(params, options)

    def _list(self, call: Call) -> Iterable[stripe.StripeObject]:
        params: Any = {**self._payment(call), "limit": 100}
        return self._api.refunds.list(params).auto_paging_iter()

    @staticmethod
    def _failure(made: Mapping[str, Any]) -> str | None:
        if made["status"] in ("failed", "canceled"):
            return f"did not go through: {made.get('failure_reason') or made['status']}"
        return None


class Payments(_Stripe):
    """Charges the call's amount to the saved `payment_method` of a `customer` who is not present.

    `client` is your `stripe.StripeClient`, which holds the key.
    """

    _name = "pay"
    _description = "Charge a Stripe customer (cus_...) on a saved payment method (pm_...)."
    _parameters: ClassVar[Mapping[str, Any]] = {
        "customer": str,
        "payment_method": str,
        "amount": Decimal,
    }

    def _prepare(self, call: Call) -> dict[str, Any]:
        return {
            "currency": call.amount.unit.lower(),
            "customer": _id(call, "customer", "cus"),
            "payment_method": _id(call, "payment_method", "pm", "card", "src", "ba"),
            "confirm": True,
            "off_session": True,
        }

    def _create(self, params: Any, options: stripe.RequestOptions) -> stripe.StripeObject:
        return self._api.payment_intents.create(params, options)

    def _list(self, call: Call) -> Iterable[stripe.StripeObject]:
        listed = self._api.payment_intents.list(
            {"customer": _id(call, "customer", "cus"), "limit": 100}
        )
        return listed.auto_paging_iter()

    @staticmethod
    def _failure(made: Mapping[str, Any]) -> str | None:
        if made["status"] == "canceled":
            return "was cancelled"
        # Back at the start after an attempt: only a new confirmation could charge it.
        if made["status"] == "requires_payment_method" and made.get("last_payment_error"):
            return f"did not go through: {made['last_payment_error'].get('code') or 'failed'}"
        return None


async def _follow(
    session: Session, event: Any, budget: str, action: str, labels: Labels | None
) -> Operation | None:
    """It goes by the event alone, and asks Stripe nothing."""
    event = event.to_dict() if isinstance(event, stripe.StripeObject) else event
    evidence: Applied | NoEffect | Accepted
    try:
        refund = event["data"]["object"]
        if refund.get("object") != "refund":
            return None
        metadata, at = refund.get("metadata") or {}, refund.get("created")
        at = None if at is None else datetime.fromtimestamp(at, UTC)
        key, id, request = (
            metadata.get(_KEY),
            metadata.get("earmark_operation"),
            event.get("request"),
        )
        if key is None and event.get("type") == "refund.created" and isinstance(request, Mapping):
            key = request.get("idempotency_key")
        if type(refund["amount"]) is not int:
            raise TypeError
        evidence = Refunds._evidence(refund)
    except Pending as pending:
        evidence = Accepted(pending.reference)
    except InvalidInput:
        raise
    except (LookupError, TypeError, AttributeError, ValueError, OverflowError, OSError):
        raise InvalidInput(
            "That is not one of Stripe's events, whole. Give a stripe.Event, or its JSON as a dict."
        ) from None
    if isinstance(evidence, Applied) and id is None:
        # An action of someone's own has a result of its own, which this receipt must not replace.
        evidence = Applied(amount=evidence.amount, reference=evidence.reference)
    return await session.run(
        follow_payment,
        budget,
        refund["id"],
        evidence,
        action=action,
        at=at,
        idempotency_key=key if is_idempotency_key(key) else None,
        operation_id=id if is_idempotency_key(key) else None,
        labels=labels,
    )


def _flag(value: object) -> bool:
    if not isinstance(value, bool):
        raise InvalidInput(f"reverse_transfer is True or False, and this is {shown(value)}.")
    return value


def _id(call: Call, name: str, *prefixes: str) -> str:
    id = call.args.get(name)
    if not isinstance(id, str) or not re.fullmatch(rf"(?a)({'|'.join(prefixes)})_\w{{1,250}}", id):
        raise InvalidInput(f"'{name}' must be a Stripe id, such as {prefixes[0]}_123.")
    return id


def _micros_in_minor_unit(currency: str) -> int:
    if currency == "UGX":
        raise InvalidInput("Stripe documents UGX both with and without decimals.")
    if not re.fullmatch("[A-Z]{3}", currency):
        raise InvalidInput(f"{shown(currency)} is not a currency.")
    return int(ONE // 10 ** _DECIMALS.get(currency, 2))


def _minor_units(amount: Amount) -> int:
    units, rest = divmod(amount.micros, _micros_in_minor_unit(amount.unit))
    # The króna has no fractions, yet is sent in hundredths.
    if rest or (amount.unit == "ISK" and units % 100):
        raise InvalidInput(f"{amount} has more decimals than its currency, and is never rounded.")
    if not units:
        raise InvalidInput("the amount is zero.")
    return units


def _is_rate_limit(error: stripe.StripeError) -> bool:
    """A 429 can also be a lock's timeout, which comes after the work has begun."""
    limited = "stripe-rate-limited-reason" in map(str.lower, error.headers or ())
    return isinstance(error, stripe.RateLimitError) and (limited or _code(error) == "rate_limit")


def _never_connected(error: stripe.StripeError, already_handling: BaseException | None) -> bool:
    """The SDK has one error for every network fault, so only its first cause tells them apart."""
    first: BaseException = error
    while (cause := first.__cause__ or first.__context__) and cause is not already_handling:
        first = cause
    return isinstance(first, ConnectionRefusedError)


def _code(error: stripe.StripeError) -> str | None:
    return getattr(error.error, "code", None)


def _cause(error: stripe.StripeError) -> str:
    """Codes only: Stripe's message can quote the arguments, and part of the API key."""
    if error.http_status is None:
        return "Stripe did not answer"
    codes = filter(None, (_code(error), getattr(error.error, "decline_code", None)))
    detail = ", ".join(codes) or type(error).__name__
    request = f" to {error.request_id}" if error.request_id else ""
    return f"Stripe answered {error.http_status} ({detail}){request}"
