"""Logs: one JSON object a line on standard error, with the request's id and nothing of any problem."""

import logging
import traceback
from contextvars import ContextVar
from datetime import UTC, datetime

import msgspec

log = logging.getLogger("ltmn")
request_id: ContextVar[str | None] = ContextVar("request_id", default=None)


class JsonFormatter(logging.Formatter):
    """Further fields come from `extra={"fields": {...}}`."""

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "message": record.getMessage().strip(),
            "request_id": request_id.get(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info and (error := record.exc_info[1]):  # its message is left out, as it may quote a problem
            frames = traceback.extract_tb(error.__traceback__)
            line["error"] = type(error).__name__
            line["stack"] = [f"{frame.filename}:{frame.lineno} in {frame.name}" for frame in frames]
        return msgspec.json.encode({key: value for key, value in line.items() if value is not None}).decode()


def configure_logs(level: str) -> None:
    """Log our own lines from `level` up, and those of libraries from warnings up."""
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    log.setLevel(level.upper())
