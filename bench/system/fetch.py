"""Fetches SQL results with one of several clients.

Usage: fetch.py flight|adbc|connectorx|connectorx-parallel|psycopg URL, with Freshet's key in FRESHET_KEY

Each line of standard input is "table SQL", to hold the whole result, or "stream SQL", to drop each batch (Flight
only). The answer is a line of JSON: the seconds that it took, the rows, and the sum in cents of the column total.
"""

import json
import os
import sys
import time
from collections.abc import Callable, Iterable
from importlib import import_module
from typing import Any

# The clients are imported by name, since each process needs only one, and most ship no types.
compute = import_module("pyarrow.compute")


def connect(client: str, url: str) -> Any:
    if client == "flight":
        key = {"username": "freshet", "password": os.environ["FRESHET_KEY"]}
        flight = import_module("adbc_driver_flightsql.dbapi")
        return flight.connect(url, db_kwargs=key, autocommit=True).cursor()
    if client == "adbc":
        postgres = import_module("adbc_driver_postgresql.dbapi")
        return postgres.connect(url, autocommit=True).cursor()
    return import_module("psycopg").connect(url, autocommit=True).cursor(binary=True)


def fetcher(client: str, url: str) -> Callable[[str, str], Iterable[Any]]:
    if client.startswith("connectorx"):
        read = import_module("connectorx").read_sql
        parts = {"partition_on": "number", "partition_num": os.cpu_count()}
        options = parts if client == "connectorx-parallel" else {}
        return lambda _, sql: [read(url, sql, return_type="arrow", **options)]
    cursor = connect(client, url)

    def fetch(mode: str, sql: str) -> Iterable[Any]:
        cursor.execute(sql)
        if mode == "stream":
            return (batch for batch in cursor.fetch_record_batch())
        return [
            cursor.fetchall() if client == "psycopg" else cursor.fetch_arrow_table()
        ]

    return fetch


def total_of(part: Any) -> float:
    if isinstance(part, list):
        return float(sum(row[-1] for row in part))
    return float(compute.sum(part["total"]).as_py())


def main() -> None:
    fetch = fetcher(*sys.argv[1:])
    for line in sys.stdin:
        mode, _, sql = line.rstrip("\n").partition(" ")
        start = time.perf_counter()
        parts = fetch(mode, sql)
        seconds = time.perf_counter() - start
        sums = [(len(part), round(total_of(part) * 100)) for part in parts]
        del parts
        rows, cents = map(sum, zip(*sums, strict=True))
        print(
            json.dumps({"seconds": seconds, "rows": rows, "cents": cents}), flush=True
        )


if __name__ == "__main__":
    main()
