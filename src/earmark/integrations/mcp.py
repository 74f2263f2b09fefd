"""The MCP gateway's first import path. It now lives in `earmark.gateway.mcp`."""

from earmark.gateway.mcp import gateway, serve  # noqa: F401

__all__: list[str] = []
