"""A PostgreSQL server for tests and benchmarks, in a temporary folder. It listens only on a socket there."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple


class Server(NamedTuple):
    folder: Path
    password: str

    def address(self, user="owner", password=None, database="postgres", folder=None):
        return f"postgresql://{user}:{password or self.password}@/{database}?host={folder or self.folder}"

    def execute(self, *statements):
        from adbc_driver_postgresql import dbapi

        with dbapi.connect(self.address(), autocommit=True) as connection, connection.cursor() as cursor:
            for statement in statements:
                cursor.executescript(statement)


@contextmanager
def running():
    debian = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
    search = os.pathsep.join([os.environ["PATH"], *debian])
    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL does not run as root
    with TemporaryDirectory() as name:
        started = Server(Path(name), "pw-8f3k2")

        def pg_ctl(*arguments):
            command = [shutil.which("pg_ctl", path=search), "--silent", "--pgdata=data", *arguments]
            subprocess.run(command, check=True, cwd=name, user=user)

        (started.folder / "password").write_text(started.password)
        if user:
            shutil.chown(name, user)
        pg_ctl("init", "-o", "-U owner --pwfile=password -A scram-sha-256 -E UTF8 --no-locale --no-sync")
        pg_ctl("start", "--log=log", "-o", f"-c listen_addresses= -c fsync=off -k '{name}'")
        try:
            yield started
        finally:
            pg_ctl("stop", "--mode=immediate")
