"""One real Spark for all tests. It is a classic session, and serves Spark Connect on 127.0.0.1 too."""

import os
import socket
from unittest.mock import patch

import pytest

from tests.models.data.conftest import large, load  # noqa: F401 - fixtures

# Between them, the two sessions have each setting that could change a result set each way.
CLASSIC = {
    "spark.sql.ansi.enabled": "false",
    "spark.sql.caseSensitive": "true",
    "spark.sql.session.timeZone": "Pacific/Kiritimati",
    "spark.sql.parser.escapedStringLiterals": "true",
    "spark.sql.parser.quotedRegexColumnNames": "true",
    "spark.sql.files.ignoreCorruptFiles": "true",
    "spark.sql.legacy.parquet.nanosAsLong": "true",
}
CONNECT = {
    "spark.sql.ansi.enabled": "true",
    "spark.sql.ansi.enforceReservedKeywords": "true",
    "spark.sql.ansi.doubleQuotedIdentifiers": "true",
    "spark.sql.session.timeZone": "America/Adak",
}


@pytest.fixture(scope="session")
def port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@pytest.fixture(scope="session")
def classic(port, tmp_path_factory):
    from pyspark.sql import SparkSession

    settings = {
        "spark.master": "local[2]",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",  # for a short life
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": str(port),
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
    }
    with patch.dict(os.environ, SPARK_LOCAL_IP="127.0.0.1"):
        os.environ.pop("SPARK_REMOTE", None)
        session = SparkSession.builder.config(map=settings).getOrCreate()
    yield configured(session, CLASSIC)
    java = session.sparkContext._gateway.proc
    session.stop()
    java.communicate()


@pytest.fixture(scope="session")
def connect(classic, port):
    from pyspark.sql.connect.session import SparkSession

    with patch.dict(os.environ):
        session = SparkSession(f"sc://127.0.0.1:{port}")
    yield configured(session, CONNECT)
    session.stop()


@pytest.fixture(params=["classic", "connect"])
def spark(request):
    return request.getfixturevalue(request.param)


def configured(session, settings):
    for key, value in settings.items():
        session.conf.set(key, value)
    return session


@pytest.fixture
def write_spec(tmp_path):
    def write(distribution, *requirements):
        path = tmp_path / "spec.yaml"
        claims = "".join(f"  - {claim}\n" for claim in requirements)
        path.write_text(f"distributions:\n  d: {distribution}\nrequirements:\n{claims}")
        return path

    return write
