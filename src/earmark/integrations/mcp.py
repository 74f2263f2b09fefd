"""The path by which the first release imported `earmark.gateway.mcp`."""

from earmark.gateway.mcp import gateway, serve  # noqa: F401

__all__: list[str] = []
