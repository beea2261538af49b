"""Reads Delta tables for the Go tests: requests on standard input, ids on standard output."""

import json
import sys
from typing import TypedDict

import polars as pl
from deltalake import DeltaTable, QueryBuilder


class Reading(TypedDict):
    reader: str
    path: str
    version: int | None
    where: str


def read(reading: Reading) -> pl.DataFrame:
    where = reading["where"] or "true"
    if reading["reader"] == "polars":
        rows = pl.scan_delta(reading["path"], version=reading["version"])
        return rows.filter(pl.sql_expr(where)).collect()
    table = DeltaTable(reading["path"], version=reading["version"])
    if reading["reader"] == "deltalake":
        return pl.DataFrame(table.to_pyarrow_table())
    query = QueryBuilder().register("t", table)
    return pl.DataFrame(query.execute(f"SELECT id FROM t WHERE {where}").read_all())


if __name__ == "__main__":
    answers = [sorted(read(reading)["id"]) for reading in json.load(sys.stdin)]
    json.dump(answers, sys.stdout)
