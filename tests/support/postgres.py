"""A temporary PostgreSQL cluster, on a free loopback port."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import psycopg

from tests.support.bot import find_free_port
from tests.support.tools import SEARCH_PATH

PASSWORD = "a-database-password"


def find_bin_directory():
    """Return the directory that contains `initdb`, or None. On Debian it is not on the PATH."""
    debian_directories = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    initdb = shutil.which("initdb", path=os.pathsep.join([*map(str, debian_directories), SEARCH_PATH]))
    return initdb and Path(initdb).parent


class Postgres:
    def __enter__(self):
        self._bin_directory = find_bin_directory()
        self._user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        self._directory = Path(tempfile.mkdtemp(prefix="goesred-postgres-"))
        (self._directory / "password").write_text(PASSWORD)
        if self._user:
            shutil.chown(self._directory, self._user)
        self._port = find_free_port()
        self.url = f"postgresql://goesred:{PASSWORD}@127.0.0.1:{self._port}/postgres"
        self._run_program(
            "initdb", "--username=goesred", "--pwfile=password", "--auth=scram-sha-256", "--no-sync", "-E", "UTF8"
        )
        self.start()
        return self

    def __exit__(self, *_):
        if (self._directory / "data/postmaster.pid").exists():
            self.stop()
        shutil.rmtree(self._directory)

    def start(self):
        options = f"-p {self._port} -c listen_addresses=127.0.0.1 -c unix_socket_directories=''"
        self._run_program("pg_ctl", "start", "--wait", "--log=log", "-o", options)

    def stop(self):
        self._run_program("pg_ctl", "stop", "--wait", "--mode=fast")

    def _run_program(self, program, *arguments):
        command = [self._bin_directory / program, "--pgdata=data", *arguments]
        subprocess.run(command, cwd=self._directory, user=self._user, check=True, stdout=subprocess.DEVNULL)


def set_read_only(url, is_read_only):
    """Make every session reject writes, as after a failover to a replica, or a managed database's disk quota."""
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(f"ALTER SYSTEM SET default_transaction_read_only = {is_read_only}")
        connection.execute("SELECT pg_reload_conf()")
