"""The console: server-rendered pages where people approve, resolve and look things up."""

from earmark.console.routes import router
from earmark.console.visit import sign_in_link

__all__ = ["router", "sign_in_link"]
