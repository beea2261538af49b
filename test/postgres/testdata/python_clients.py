"""Reads a node with psycopg, SQLAlchemy and pandas. libpq's variables name the node."""

import datetime as dt
import uuid
from decimal import Decimal

import pandas as pd
import psycopg
import sqlalchemy as sa


def expect(got: object, want: object) -> None:
    if got != want:
        raise AssertionError(f"got {got!r}, want {want!r}")


def check_psycopg() -> None:
    values = (
        True,
        -(2**63),
        10**30,
        0.1,
        Decimal("12345678901234567890.000000001"),
        "it's é",
        b"\x00\\\xff",
        dt.date(2024, 2, 29),
        dt.time(1, 2, 3, 4),
        dt.datetime(2024, 1, 2, 3, 4, 5, 6, dt.UTC),
        dt.timedelta(days=-2, seconds=5),
        uuid.UUID(int=7),
        [1, None, 3],
        None,
    )
    with psycopg.connect() as connection:
        for placeholder, binary in [("%s", False), ("%t", True), ("%b", True)]:
            select = "SELECT " + ", ".join([placeholder] * len(values))
            expect(connection.execute(select, values, binary=binary).fetchone(), values)

        for _ in range(7):  # psycopg prepares what it has run five times
            row = connection.execute(
                "SELECT address, tags FROM shop.orders WHERE id = ANY(%s) AND qty = ANY(%s) AND day < %s",
                (["a", "x"], [3, 4], "2024-02-01"),
            ).fetchone()
            expect(row, ({"city": "Oslo", "geo": {"lat": 59.9139}}, ["new", "gift"]))

        with connection.cursor("named") as cursor:
            cursor.execute("SELECT i FROM generate_series(1, %s) i", (5000,))
            expect(sum(i for (i,) in cursor), 5000 * 5001 // 2)

        state = None
        try:
            with connection.transaction():
                connection.execute("SELECT nope FROM shop.orders")
        except psycopg.Error as error:
            state = (error.sqlstate, error.diag.statement_position)
        expect(state, ("42703", "8"))

        with connection.pipeline():
            cursors = [connection.execute("SELECT %s / 2", (n,)) for n in (5, 7)]
        expect([c.fetchone() for c in cursors], [(2,), (3,)])


def check_sqlalchemy() -> None:
    engine = sa.create_engine("postgresql+psycopg://")
    inspector = sa.inspect(engine)
    expect(inspector.get_schema_names(), ["hr", "information_schema", "public", "shop"])
    expect(inspector.get_table_names("shop"), ["orders"])
    expect(inspector.get_view_names("shop"), ["paid"])
    expect("WHERE paid" in inspector.get_view_definition("paid", "shop"), True)
    expect(
        [inspector.has_table(name, "hr") for name in ("people", "orders")],
        [True, False],
    )

    metadata = sa.MetaData()
    metadata.reflect(engine, schema="shop", views=True)
    orders = metadata.tables["shop.orders"]
    expect(
        " ".join(type(column.type).__name__ for column in orders.columns),
        "TEXT BIGINT DOUBLE_PRECISION BOOLEAN TIMESTAMP DATE JSON JSON TIMESTAMP",
    )
    expect(str(metadata.tables["shop.paid"].c.price.type), "NUMERIC(10, 2)")

    query = (
        sa.select(
            orders.c.address["city"].as_string().label("city"),
            (orders.c.qty / 2).label("half"),
        )
        .where(orders.c.id.in_(["a", "b"]))
        .order_by(orders.c.qty.desc())
        .limit(5)
    )
    expect(pd.read_sql(query, engine).values.tolist(), [["Lima", 3.5], ["Oslo", 1.5]])

    frame = pd.read_sql_table("orders", engine).set_index("id")
    expect(frame.shape, (4, 8))
    expect(frame.placed["b"], pd.Timestamp("2024-02-01T08:00:00Z"))
    expect(frame.tags["a"], ["new", "gift"])


check_psycopg()
check_sqlalchemy()
