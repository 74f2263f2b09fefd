"""Receivers for real services: `earmark.receivers.http` and `earmark.receivers.stripe`."""

from earmark.receivers._action import Declined

__all__ = ["Declined"]
