"""How outside events get in: files, webhooks and brokers."""

from earmark.sources.consumer import consume

__all__ = ["consume"]
