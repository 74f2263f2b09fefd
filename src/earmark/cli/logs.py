"""The log lines of the commands that keep running."""

from __future__ import annotations

import json
import logging
from datetime import UTC, datetime

from earmark.values.errors import escaped


class _Lines(logging.Formatter):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        at = f"{datetime.fromtimestamp(record.created, UTC):%Y-%m-%dT%H:%M:%SZ}"
        message, level = super().format(record), record.levelname.lower()
        if self._as_json:
            return json.dumps({"at": at, "level": level, "logger": record.name, "message": message})
        return f"{at} {level:7} " + "\n".join(map(escaped, message.split("\n")))


def start_logging(as_json: bool = False, quiet: bool = False) -> None:
    """To stderr, unless a user's module has set logging up its own way."""
    lines = logging.StreamHandler()
    lines.setFormatter(_Lines(as_json))
    logging.basicConfig(handlers=[lines])
    if quiet or lines in logging.root.handlers:
        logging.getLogger("earmark").setLevel(logging.WARNING if quiet else logging.INFO)
