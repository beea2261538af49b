"""Drives the node that adbc_test.go has started."""

# mypy: ignore-errors

import datetime
import decimal
import json
import os
import pathlib
import re
import threading
import time
import unittest
import urllib.request

import polars
import pyarrow
from adbc_driver_flightsql import dbapi

KEY, URI = os.environ["FRESHET_KEY"], "grpc://" + os.environ["FRESHET_GRPC"]
ORDERS = [
    {
        "id": "a",
        "total": 12.5,
        "big": 2**64,
        "placed": "2026-01-02T03:04:05.000006Z",
        "customer": {"name": "Zoë", "address": {"city": "Köln"}},
        "items": [{"sku": "x", "tags": ["new", None]}, {"sku": "y", "tags": []}],
    },
    {"id": "b", "total": 1},
]
PLACED = datetime.datetime(2026, 1, 2, 3, 4, 5, 6, datetime.UTC)


def rest(path, body=None):
    request = urllib.request.Request(
        os.environ["FRESHET_URL"] + path,
        json.dumps(body).encode() if body else None,
        {"Authorization": "Bearer " + KEY},
    )
    with urllib.request.urlopen(request) as response:
        return json.load(response)


def setUpModule():
    rest("/dbs", {"id": "shop"})
    rest("/dbs/shop/colls", {"id": "orders"})
    for order in ORDERS:
        rest("/dbs/shop/colls/orders/docs", order)


def await_state(sql, state):
    deadline = time.monotonic() + 60
    while (sql, state) not in [(q["sql"], q["state"]) for q in rest("/queries")]:
        assert time.monotonic() < deadline, f"{sql} never was {state}"
        time.sleep(0.02)


class Cases(unittest.TestCase):
    def setUp(self):
        options = {
            "adbc.flight.sql.authorization_header": "Bearer " + KEY,
            "adbc.flight.sql.rpc.call_header.database": "shop",
        }
        self.connection = self.enterContext(
            dbapi.connect(URI, options, autocommit=True)
        )
        self.cursor = self.enterContext(self.connection.cursor())

    def test_nested_values_reach_pandas_and_polars(self):
        sql = "SELECT id, total, big, placed, customer, items FROM orders ORDER BY id"
        wanted = ORDERS[0] | {"placed": PLACED}
        frame = polars.read_database(sql, self.connection)
        self.assertEqual(frame.row(0, named=True), wanted)
        self.assertEqual(frame.row(1), ("b", 1.0, None, None, None, None))
        self.assertIsInstance(frame.schema["items"].inner, polars.Struct)

        self.cursor.execute(sql)
        first = self.cursor.fetch_df().iloc[0]
        for name in "id", "total", "big", "placed", "customer":
            self.assertEqual(first[name], wanted[name])
        self.assertEqual([list(i["tags"]) for i in first["items"]], [["new", None], []])

    def test_parameters(self):
        values = (
            None,
            True,
            2**62,
            0.1,
            "it's",
            b"\0\xff",
            decimal.Decimal("-12345678901234567890.0123456789"),
            datetime.date(2024, 2, 29),
            PLACED,
            [1, None],
            {"a": "b"},
        )
        self.cursor.execute("SELECT " + ", ".join("?" * len(values)), values)
        self.assertEqual(self.cursor.fetchone(), values)
        named = pyarrow.record_batch({"least": [2]})
        self.cursor.execute("SELECT id FROM orders WHERE total > $least", named)
        self.assertEqual(self.cursor.fetchall(), [("a",)])
        self.cursor.execute("SELECT count(*) FROM orders WHERE id IN ?", (["a", "z"],))
        self.assertEqual(self.cursor.fetchall(), [(1,)])

    def test_catalog(self):
        self.cursor.execute("CREATE VIEW names AS SELECT customer.name FROM orders")
        self.assertEqual(self.connection.adbc_get_info()["vendor_name"], "Freshet")
        (catalog,) = self.connection.adbc_get_objects().read_all().to_pylist()
        (shop,) = catalog["catalog_db_schemas"]
        self.assertEqual(
            [
                (t["table_name"], t["table_columns"][0]["column_name"])
                for t in shop["db_schema_tables"]
            ],
            [("names", "name"), ("orders", "id")],
        )
        schema = self.connection.adbc_get_table_schema(
            "orders", db_schema_filter="shop"
        )
        self.assertEqual(schema, self.cursor.adbc_execute_schema("FROM orders"))
        self.cursor.execute("FROM orders")
        self.assertEqual(schema, self.cursor.fetch_arrow_table().schema)

    def test_a_large_result_is_whole_and_a_broken_one_fails(self):
        self.cursor.execute("FROM range(1000000)")
        self.assertEqual(self.cursor.fetch_polars()["range"].sum(), 999999 * 500000)
        with self.assertRaisesRegex(Exception, "too late"):
            self.cursor.execute(
                "SELECT if(range < 900000, 1, error('too late')) FROM range(1000000)"
            )
            self.cursor.fetch_arrow_table()
        with self.assertRaisesRegex(dbapi.ProgrammingError, 'no column "totl"'):
            self.cursor.execute("SELECT totl FROM orders")

    def test_cancelling_stops_the_query(self):
        sql = "SELECT sum(range) FROM range(1000000000000000)"

        def cancel():
            await_state(sql, "running")
            time.sleep(0.2)  # that may have been its description
            self.cursor.adbc_cancel()

        canceller = threading.Thread(target=cancel)
        canceller.start()
        with self.assertRaisesRegex(Exception, "(?i)cancel"):
            self.cursor.execute(sql)
            self.cursor.fetchall()
        canceller.join()
        await_state(sql, "cancelled")

    def test_the_manual(self):
        page = (pathlib.Path(__file__).parents[2] / "docs/flight.md").read_text()
        names = {}
        for example in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
            exec(example.replace("grpc://127.0.0.1:8082", URI), names)  # noqa: S102
        self.assertEqual(names["orders"]["id"].to_list(), ["a"])
        self.assertEqual(names["items"]["sku"].drop_nulls().to_list(), ["x", "y"])
        names["cursor"].close()
        names["connection"].close()


if __name__ == "__main__":
    unittest.main()
