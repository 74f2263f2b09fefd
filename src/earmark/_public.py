"""The names that `earmark` exports."""

from earmark.admission.queries import DueJob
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
    Schedule,
    Workflow,
)
from earmark.admission.routes import Route
from earmark.admission.sources import Source, SourceKind
from earmark.audit.find import Found
from earmark.audit.forget import Forgotten
from earmark.audit.report import ReportRow
from earmark.audit.retention import Pruned
from earmark.audit.verify import Verification
from earmark.audit.why import Step, Story
from earmark.ledger.connect import connect, connect_async
from earmark.ledger.flows import current_call
from earmark.ledger.front import AsyncLedger, Ledger
from earmark.ledger.task import Task
from earmark.notifications.settings import Notification
from earmark.runtime.action import Action, action
from earmark.runtime.handler import Handler, handler
from earmark.runtime.worker import Worker
from earmark.spending.evidence import Applied, NoEffect, Pending, Receiver
from earmark.spending.inbox import InboxItem, InboxKind
from earmark.spending.records import (
    Approval,
    ApprovalState,
    Balance,
    Budget,
    Call,
    DispatchClaim,
    Grant,
    Hold,
    Observation,
    Operation,
    OperationState,
    Quote,
    Reason,
    Resource,
    Rule,
)
from earmark.store.paging import Page
from earmark.tokens.commands import TokenInfo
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
    "DueJob",
    "EarmarkError",
    "Event",
    "Expired",
    "Forgotten",
    "Found",
    "Grant",
    "Handler",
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
    "Notification",
    "Observation",
    "Operation",
    "OperationState",
    "Outcome",
    "OutcomeUnknown",
    "OverBudget",
    "Overlap",
    "Page",
    "Pending",
    "Pruned",
    "Quote",
    "Reason",
    "Receiver",
    "ReportRow",
    "Resource",
    "ResourceChanged",
    "Route",
    "Rule",
    "Schedule",
    "Source",
    "SourceKind",
    "Step",
    "Story",
    "Task",
    "TokenInfo",
    "Unavailable",
    "Verification",
    "Window",
    "Worker",
    "Workflow",
    "action",
    "connect",
    "connect_async",
    "current_call",
    "handler",
]
