"""A connection to a database that the user has named. No message shows its URL, which may hold a password."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sql

from engine.errors import PairdeskError

_EXTRAS = {"psycopg": "postgresql", "pyodbc": "sqlserver"}  # by driver
_CONNECT_SECONDS = 15


@contextmanager
def connected(typed: str, *, writing: bool) -> Iterator[sql.Connection]:
    """One transaction, which is committed only if `writing` and nothing is raised."""
    engine = _engine(_url(typed), writing)
    stage = "Cannot connect to the database"
    try:
        with engine.connect() as connection, warnings.catch_warnings():
            warnings.simplefilter(
                "ignore", sql.exc.SAWarning
            )  # of types that it does not know: they are text
            stage = f"Cannot {'write to' if writing else 'read from'} the database"
            connection.begin()
            if engine.name == "sqlite":  # its driver would leave CREATE and DROP outside the transaction
                connection.exec_driver_sql("BEGIN IMMEDIATE" if writing else "BEGIN")
            elif engine.name == "postgresql" and not writing:
                connection.exec_driver_sql("SET TRANSACTION READ ONLY")
            yield connection
            if writing:
                connection.commit()
    except (sql.exc.SQLAlchemyError, engine.dialect.loaded_dbapi.Error) as error:
        raise PairdeskError(f"{stage}: {_reason(error, engine.url)}.") from None
    finally:
        engine.dispose()


def tables_at(url: str) -> list[str]:
    """The tables and views that the user may choose from, those of the default schema first."""
    with connected(url, writing=False) as connection:
        inspector = sql.inspect(connection)
        others = set(inspector.get_schema_names()) - {inspector.default_schema_name, "information_schema"}
        named = (f"{schema}.{name}" for schema in sorted(others) for name in table_names(inspector, schema))
        return [*table_names(inspector, None), *named]


def with_password(typed: str, password: str) -> str:
    url = _url(typed)
    return (
        url.set(password=password).render_as_string(hide_password=False) if password and url.host else typed
    )


def table_names(inspector: sql.Inspector, schema: str | None) -> list[str]:
    names = inspector.get_table_names(schema) + inspector.get_view_names(schema)
    if inspector.dialect.name == "postgresql":
        names += inspector.get_materialized_view_names(schema)
    return sorted(names)


def schema_and_name(inspector: sql.Inspector, typed: str) -> tuple[str | None, str]:
    """A dot parts them only after the name of a schema."""
    schema, _, name = typed.partition(".")
    return (schema, name) if name and schema in inspector.get_schema_names() else (None, typed)


def _url(typed: str) -> sql.URL:
    try:
        url = sql.make_url(re.sub("^postgres:", "postgresql:", typed))
    except (sql.exc.ArgumentError, ValueError):
        url = None
    if url is None or "@" in f"{url.host}{'' if url.get_backend_name() == 'sqlite' else url.database}":
        raise PairdeskError(
            "That is not a database's URL. Write it as sqlite:///registry.db or "
            "postgresql://user@host:5432/registry, with %40 for an @ in a password."
        )
    return url


def _engine(url: sql.URL, writing: bool) -> sql.Engine:
    if url.get_backend_name() == "sqlite":
        path = Path(url.database or "").absolute()
        if url.host or not (path.is_file() or (writing and url.database and not path.exists())):
            raise PairdeskError(
                f"There is no database {url.host or path}. Write sqlite:/// and then the file's path."
            )
        url = url.set(database=path.as_uri(), query={"uri": "true", "mode": "rwc" if writing else "ro"})
    elif url.get_backend_name() == "postgresql" and "+" not in url.drivername:
        url = url.set(query={"connect_timeout": str(_CONNECT_SECONDS), **url.query})
    try:
        return sql.create_engine(url, poolclass=sql.NullPool, hide_parameters=True)
    except sql.exc.NoSuchModuleError:
        raise PairdeskError(
            f'SQLAlchemy knows no database "{url.drivername}". A URL starts with sqlite, postgresql, mssql, '
            "mysql or oracle, or with the name of a dialect that you have installed."
        ) from None
    except ImportError as error:
        driver = url.get_driver_name()
        extra = f', as the extra "{_EXTRAS[driver]}" of Pairdesk does' if driver in _EXTRAS else ""
        raise PairdeskError(
            f"The driver for {url.get_backend_name()} is missing ({error}). Install {driver}{extra}."
        ) from None
    except (sql.exc.ArgumentError, ValueError, TypeError) as error:
        raise PairdeskError(f"The database's URL cannot be used: {_reason(error, url)}.") from None


def _reason(error: Exception, url: sql.URL) -> str:
    """The driver's first line: later ones quote statements and values."""
    said = (str(getattr(error, "orig", None) or error).strip() or type(error).__name__).splitlines()[0]
    in_query = re.findall(r"(?i)(?:pwd|password)\W+([^;']+)", str(dict(url.query)))
    for secret in filter(None, [url.password, *in_query]):
        said = said.replace(secret, "***")
    return said.rstrip(".")
