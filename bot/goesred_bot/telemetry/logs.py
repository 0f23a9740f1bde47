"""JSON lines on stderr. Secrets and repository text are never passed to a logger."""

import logging
import re
import sys
import traceback
from pathlib import PurePath
from typing import Any

import structlog
from structlog.typing import EventDict, Processor

log: structlog.stdlib.BoundLogger = structlog.get_logger("goesred")

# Installation tokens and JWTs, in case a library logs one.
_TOKEN_PATTERN = re.compile(r"ghs_[A-Za-z0-9._-]+|eyJ[\w-]+\.[\w-]+\.[\w-]+")


def format_stack(error: BaseException) -> list[str]:
    """Return the innermost frames of `error`, without its message, which may contain repository text."""
    frames = traceback.extract_tb(error.__traceback__)[-12:]
    return [f"{'/'.join(PurePath(frame.filename).parts[-2:])}:{frame.lineno} {frame.name}" for frame in frames]


def configure_logging() -> None:
    shared_processors: list[Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.stdlib.add_log_level,
        structlog.processors.TimeStamper(fmt="iso", key="time"),
        _redact_exception_message,
    ]
    structlog.configure(
        processors=[*shared_processors, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
        cache_logger_on_first_use=True,
    )
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            foreign_pre_chain=[*shared_processors, structlog.stdlib.add_logger_name],
            processors=[
                structlog.stdlib.ProcessorFormatter.remove_processors_meta,
                structlog.processors.JSONRenderer(),
                _redact_tokens,
            ],
        )
    )
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    logging.getLogger("goesred").setLevel(logging.INFO)
    for logger_name in ("dbos", "github"):  # each would write to the console in its own format
        logging.getLogger(logger_name).handlers = [logging.NullHandler()]


def _redact_exception_message(_logger: object, _level: str, event: EventDict) -> EventDict:
    exc_info = event.pop("exc_info", None)
    error = exc_info[1] if isinstance(exc_info, tuple) else exc_info
    if isinstance(error, BaseException):
        event.update(error=type(error).__name__, stack=format_stack(error))
    return event


def _redact_tokens(_logger: object, _level: str, line: Any) -> str:
    return _TOKEN_PATTERN.sub("[token]", line)
