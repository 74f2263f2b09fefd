"""Earmark: the gate between an event, an agent and the money.

These names, and those in `earmark.testing`, `earmark.receivers`, `earmark.integrations` and
`earmark.server`, are public. Every other module is private.
"""

from earmark.admission.records import (
    ClaimOutcome,
    Decision,
    Delivery,
    Event,
    Job,
    JobClaim,
    JobState,
    Outcome,
    Overlap,
    Workflow,
)
from earmark.admission.sources import Source
from earmark.ledger.connect import connect, connect_async
from earmark.ledger.flows import current_call
from earmark.ledger.front import AsyncLedger, Ledger
from earmark.ledger.task import Task
from earmark.runtime.action import Action, action
from earmark.spending.evidence import Applied, NoEffect, Receiver
from earmark.spending.inbox import InboxItem, InboxKind
from earmark.spending.records import (
    Approval,
    ApprovalState,
    Balance,
    Budget,
    Call,
    DispatchClaim,
    Hold,
    Operation,
    OperationState,
    Quote,
    Resource,
)
from earmark.store.paging import Page
from earmark.values.amount import Amount
from earmark.values.errors import (
    ApprovalMismatch,
    ApprovalRejected,
    ApprovalRequired,
    ApprovalUsed,
    Code,
    Conflict,
    Corrupt,
    Denied,
    EarmarkError,
    Expired,
    InvalidInput,
    LeaseLost,
    NotFound,
    OutcomeUnknown,
    OverBudget,
    ResourceChanged,
    Unavailable,
)
from earmark.values.limit import Limit, Window

__all__ = [
    "Action",
    "Amount",
    "Applied",
    "Approval",
    "ApprovalMismatch",
    "ApprovalRejected",
    "ApprovalRequired",
    "ApprovalState",
    "ApprovalUsed",
    "AsyncLedger",
    "Balance",
    "Budget",
    "Call",
    "ClaimOutcome",
    "Code",
    "Conflict",
    "Corrupt",
    "Decision",
    "Delivery",
    "Denied",
    "DispatchClaim",
    "EarmarkError",
    "Event",
    "Expired",
    "Hold",
    "InboxItem",
    "InboxKind",
    "InvalidInput",
    "Job",
    "JobClaim",
    "JobState",
    "LeaseLost",
    "Ledger",
    "Limit",
    "NoEffect",
    "NotFound",
    "Operation",
    "OperationState",
    "Outcome",
    "OutcomeUnknown",
    "OverBudget",
    "Overlap",
    "Page",
    "Quote",
    "Receiver",
    "Resource",
    "ResourceChanged",
    "Source",
    "Task",
    "Unavailable",
    "Window",
    "Workflow",
    "action",
    "connect",
    "connect_async",
    "current_call",
]
