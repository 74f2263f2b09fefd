"""The HTTP API, the webhooks and the console, as one ASGI app."""

from earmark.values.errors import missing_extra

try:
    from earmark.server.app import create_app
except ModuleNotFoundError as error:
    raise missing_extra("The server", "server") from error

__all__ = ["create_app"]
