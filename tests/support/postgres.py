"""A throwaway PostgreSQL on loopback."""

import os
import secrets
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from support.programs import free_port, missing, program


def binaries():
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb = debian[-1] if debian else shutil.which("initdb")
    if not initdb:
        missing("PostgreSQL is not installed: apt install postgresql, or set EARMARK_TEST_POSTGRES")
    return Path(initdb).parent


class Cluster:
    """A server with its default, durable settings. PostgreSQL refuses to run as root."""

    def __init__(self):
        self.bin = binaries()
        self.user = "nobody" if os.geteuid() == 0 else None
        self.folder = Path(tempfile.mkdtemp(prefix="earmark-pg-"))
        if self.user:
            shutil.chown(self.folder, self.user)
        self.data = self.folder / "data"
        self.port = free_port()
        self.url = f"postgresql://earmark@127.0.0.1:{self.port}/postgres"

    def run(self, name, *arguments, check=True):
        command = [self.bin / name, *map(str, arguments)]
        subprocess.run(command, user=self.user, cwd=self.folder, check=check, capture_output=True)

    def create(self):
        self.run("initdb", "-D", self.data, "-Uearmark", "-Atrust", "-EUTF8", "--no-locale", "-N")

    def follow(self, primary):
        """Become a standby, which the primary knows as 'standby'."""
        source = f"{primary.url}?application_name=standby"
        self.run("pg_basebackup", "-D", self.data, "-d", source, "-R", "-N", "-cfast")

    def promote(self):
        self.run("pg_ctl", "promote", "-w", "-D", self.data)

    def start(self, *settings):
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder} -N 200"
        options += "".join(f" -c {setting}" for setting in settings)
        self.run("pg_ctl", "start", "-w", "-D", self.data, "-l", self.folder / "log", "-o", options)

    def stop(self, mode="immediate"):
        self.run("pg_ctl", "stop", "-w", "-D", self.data, "-m", mode, check=False)

    def remove(self):
        self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)


@contextmanager
def own_cluster(*settings, standby_of=None):
    """A server that the caller may stop and start."""
    cluster = Cluster()
    try:
        cluster.follow(standby_of) if standby_of else cluster.create()
        cluster.start(*settings)
        yield cluster
    finally:
        cluster.remove()


@contextmanager
def pgbouncer(cluster, mode="transaction", size=2):
    """The URL of a PgBouncer in front of a cluster, with default settings but for its pool's."""
    import psycopg

    port, folder = free_port(), cluster.folder
    (folder / "users").write_text('"earmark" ""\n')
    (folder / "pgbouncer.ini").write_text(
        f"[databases]\npostgres = host=127.0.0.1 port={cluster.port}\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
        f"auth_type = trust\nauth_file = users\npool_mode = {mode}\ndefault_pool_size = {size}\n"
    )
    command = [program("pgbouncer", "apt install pgbouncer"), "-q", "pgbouncer.ini"]
    url = f"postgresql://earmark@127.0.0.1:{port}/postgres"
    with subprocess.Popen(command, user=cluster.user, cwd=folder) as process:
        try:
            give_up = time.monotonic() + 60
            while True:
                try:
                    psycopg.connect(url).close()
                    break
                except psycopg.OperationalError:
                    assert process.poll() is None and time.monotonic() < give_up
                    time.sleep(0.02)
            yield url
        finally:
            process.kill()


@contextmanager
def server(*settings):
    """The URL of EARMARK_TEST_POSTGRES, or of a server started for the purpose."""
    if url := os.environ.get("EARMARK_TEST_POSTGRES"):
        yield url
    else:
        with own_cluster(*settings) as cluster:
            yield cluster.url


@contextmanager
def schema(server_url):
    """The URL of an empty ledger in a schema of its own, which is dropped afterwards."""
    import psycopg

    name = f"test_{secrets.token_hex(6)}"
    try:
        yield f"{server_url}{'&' if '?' in server_url else '?'}schema={name}"
    finally:
        with psycopg.connect(server_url, autocommit=True) as connection:
            connection.execute(f"DROP SCHEMA IF EXISTS {name} CASCADE")
