"""Translate Spark's errors into faults, without delay and without credentials."""

import logging
import os
import re
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from urllib.parse import unquote

from safetyspec.core.diagnostics import Fault
from safetyspec.models.data.engine import too_deep

_LIBRARIES = ("pyspark", "py4j", "grpc")
_LOST = re.compile(
    r"StatusCode\.(UNAVAILABLE|DEADLINE_EXCEEDED)|RETRIES_EXCEEDED|NO_ACTIVE_SESSION|INVALID_HANDLE"
    r"|stopped SparkContext|SparkContext was shut down|Py4JNetworkError|Py4JError|ConnectionRefusedError"
)
_DENIED = re.compile(r"UNAUTHENTICATED|PERMISSION_DENIED")
_CONDITION = re.compile(r"\[[A-Z][A-Z_.]+\] .*")


def hasten(client: Any) -> None:
    """Have a Spark Connect client give up on its server within seconds, and not ten minutes."""
    from pyspark.sql.connect.client.retries import DefaultPolicy

    client.set_retry_policies([DefaultPolicy(max_retries=3, initial_backoff=100)])


@contextmanager
def translated(session: Any = None) -> Iterator[None]:
    with ExitStack() as restore, warnings.catch_warnings(action="ignore"):
        # pyspark and py4j log what they are about to raise.
        restore.callback(logging.disable, logging.root.manager.disable)
        logging.disable()
        if client := getattr(session, "_client", None):
            restore.callback(client.set_retry_policies, client.get_retry_policies())
            hasten(client)
        try:
            yield
        except Exception as error:
            if isinstance(error, OSError) or type(error).__module__.startswith(_LIBRARIES):
                raise _fault(error) from None
            raise


def lost() -> Fault:
    hint = "check that Spark is running, and the address in SPARK_REMOTE if you use one"
    return Fault("spark-connection", "the connection to Spark could not be made, or was lost", hint=hint)


def _fault(error: Exception) -> Fault:
    try:
        text = str(error)
    except OSError:  # py4j asks Java for the message
        return lost()
    if _LOST.search(f"{type(error).__name__} {text}"):
        return lost()
    if _DENIED.search(text) and "SQLSTATE" not in text:
        hint = "check the token in SPARK_REMOTE"
        return Fault("spark-connection", "the Spark server refused the credentials", hint=hint)
    if "StackOverflowError" in text or "Max iterations" in text:
        return too_deep()
    if "OutOfMemoryError" in text or "No space left on device" in text:
        return Fault("too-large", "the data needs more memory or disk than Spark has")
    text = redacted(text)
    cause = found[0] if (found := _CONDITION.search(text)) else text.strip().partition("\n")[0]
    return Fault("bad-data", f"Spark cannot read the data: {cause.partition(' SQLSTATE')[0][:300]}")


def redacted(text: str) -> str:
    """Remove the value of each parameter of SPARK_REMOTE, as any of them may be a secret."""
    values = re.findall(r"=([^;]{4,})", os.environ.get("SPARK_REMOTE", ""))
    for secret in sorted({*values, *map(unquote, values)}, key=len, reverse=True):
        text = text.replace(secret, "…")
    return text
