"""Choose a Spark session: the active one, else the server at SPARK_REMOTE, else a local one."""

import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from safetyspec.core.diagnostics import Fault
from safetyspec.models.data.spark.faults import hasten, redacted, translated

_LOCAL = {
    "spark.master": "local[*]",
    "spark.app.name": "safetyspec",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.legacy.parquet.nanosAsLong": "true",  # or files with pandas' timestamps are refused
    "spark.sql.shuffle.partitions": str(4 * (os.cpu_count() or 1)),
}


def session(resources: ExitStack) -> Any:
    """Return a session. One that is started here is stopped with `resources`; no other is."""
    with translated():
        _require("pyspark.sql")
        if active := _active():
            return active
        address = os.environ.get("SPARK_REMOTE", "").strip()
        return _remote(address, resources) if address else _local(resources)


def _require(module: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        hint = "install the spark extra: pip install 'pyspark[connect]>=4'"
        raise Fault("missing-extra", "reading data with Spark needs the spark extra", hint=hint) from None


def _active() -> Any:
    from pyspark.errors import PySparkRuntimeError

    for name in ("pyspark.sql.connect.session", "pyspark.sql.session"):
        with suppress(PySparkRuntimeError):
            if module := sys.modules.get(name):
                return module.SparkSession.active()
    return None


def _remote(address: str, resources: ExitStack) -> Any:
    connect = _require("pyspark.sql.connect.session")
    try:
        with _environment():
            remote = connect.SparkSession(address)  # unlike the builder's, it does not become active
    except ValueError:
        hint = "write it as sc://host:port, or sc://host:port/;token=..."
        raise Fault("spark-connection", "SPARK_REMOTE is not a Spark Connect address", hint=hint) from None
    hasten(remote.client)
    resources.callback(_stop, remote)
    return remote


def _local(resources: ExitStack) -> Any:
    from pyspark import SparkConf, SparkContext
    from pyspark.sql import SparkSession

    if theirs := SparkContext._active_spark_context:
        return SparkSession(theirs)
    scratch = Path(resources.enter_context(TemporaryDirectory(prefix="safetyspec-")))
    folders = {"spark.local.dir": str(scratch), "spark.sql.warehouse.dir": (scratch / "warehouse").as_uri()}
    settings = SparkConf(loadDefaults=False).setAll([*_LOCAL.items(), *folders.items()])
    with _environment("SPARK_REMOTE", "SPARK_CONNECT_MODE_ENABLED"):
        os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
        gateway = SparkContext._gateway or resources.enter_context(_java(settings, scratch))
        handler = signal.getsignal(signal.SIGINT)
        context = SparkContext(conf=settings, gateway=gateway)
        with suppress(ValueError):  # outside the main thread, where Spark has not replaced it either
            signal.signal(signal.SIGINT, handler)
        local = SparkSession(context)
    resources.callback(_stop, local)
    return local


@contextmanager
def _java(settings: Any, scratch: Path) -> Iterator[Any]:
    """Launch a Java virtual machine in `scratch`, detached from this process's streams."""
    from pyspark import SparkContext
    from pyspark.errors import PySparkRuntimeError
    from pyspark.java_gateway import launch_gateway

    hint = "install Java 17 or later and set JAVA_HOME, or set SPARK_REMOTE to use a cluster"
    home = os.environ.get("JAVA_HOME")
    if not shutil.which("java", path=Path(home, "bin") if home else None):
        raise Fault("no-java", "a local Spark needs Java, which was not found", hint=hint)
    log = scratch / "java.log"
    try:
        with log.open("wb") as errors:
            gateway = launch_gateway(settings, {"cwd": scratch, "stdout": errors, "stderr": errors})
    except (PySparkRuntimeError, OSError):
        cause = redacted(log.read_text(errors="replace")).strip().partition("\n")[0][:200]
        raise Fault(
            "no-java", f"Java could not start Spark: {cause or 'no reason given'}", hint=hint
        ) from None
    try:
        yield gateway
    finally:
        SparkContext._gateway = SparkContext._jvm = None
        gateway.close()
        try:
            gateway.proc.communicate(timeout=10)  # it ends when its input does
        except subprocess.TimeoutExpired:
            gateway.proc.kill()
            gateway.proc.wait()


def _stop(started: Any) -> None:
    with suppress(Fault), translated():
        started.stop()


@contextmanager
def _environment(*hidden: str) -> Iterator[None]:
    """Hide some environment variables, and on exit undo all changes, including pyspark's own."""
    before = dict(os.environ)
    for name in hidden:
        os.environ.pop(name, None)
    try:
        yield
    finally:
        for name in os.environ.keys() - before.keys():
            del os.environ[name]
        os.environ.update(before)
