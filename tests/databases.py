"""Databases of the tests' own: an SQLite file, and a PostgreSQL server on a free port of this machine."""

import os
import shutil
import socket
import sqlite3
import subprocess
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from engine.databases import connected

PASSWORD = "s3cret-w0rd"


def postgres_programs():
    """Their folder; None where the server or its driver is not installed."""
    found = [*filter(None, [shutil.which("initdb")]), *Path("/usr/lib/postgresql").glob("*/bin/initdb")]
    return Path(found[0]).parent if found and find_spec("psycopg") else None


@contextmanager
def postgres_server():
    """Gives its URL."""
    user = "postgres" if hasattr(os, "geteuid") and os.geteuid() == 0 else None  # it will not run as root
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with TemporaryDirectory() as folder:

        def run(program, *arguments):
            command = [postgres_programs() / program, "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        Path(folder, "password").write_text(PASSWORD)
        if user:
            shutil.chown(folder, user)
            shutil.chown(Path(folder, "password"), user)
        run("initdb", "-N", "-Uanalyst", "-Ascram-sha-256", "--pwfile=password", "-EUTF8", "--no-locale")
        settings = f"-h 127.0.0.1 -p {port} -c unix_socket_directories= -c fsync=off"
        run("pg_ctl", "-o", settings, "-l", "log", "start")
        try:
            yield f"postgresql://analyst:{PASSWORD}@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "-m", "immediate", "stop")


@pytest.fixture(scope="session")
def postgres():
    if postgres_programs() is None:
        pytest.skip("PostgreSQL or its driver, psycopg, is not installed")
    with postgres_server() as url:
        yield url


@pytest.fixture(params=["sqlite", "postgresql"])
def url(request, tmp_path):
    """Of an empty database."""
    if request.param == "sqlite":
        sqlite3.connect(tmp_path / "a registry.db").execute("VACUUM").connection.close()
        return f"sqlite:///{tmp_path / 'a registry.db'}"
    address = request.getfixturevalue("postgres")
    execute(address, "DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    return address


def execute(url, *statements):
    """Gives the rows of the last."""
    with connected(url, writing=True) as connection:
        results = [connection.exec_driver_sql(statement) for statement in statements]
        return results[-1].all() if results[-1].returns_rows else None


def put(url, name, frame):
    with connected(url, writing=True) as connection:
        frame.to_sql(name, connection, index=False)
