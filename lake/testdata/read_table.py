"""Reads Delta tables for the Go tests: requests on standard input, ids on standard output."""

import json
import sys
from datetime import datetime
from typing import TypedDict

import polars as pl
from deltalake import DeltaTable, QueryBuilder


class Reading(TypedDict):
    reader: str
    path: str
    version: int | None
    where: str


def polars_filter(where: str) -> pl.Expr:
    if where.startswith("at > "):  # Polars SQL has no literal for a time in UTC
        return pl.col("at") > datetime.fromisoformat(where.split("'")[1])
    return pl.sql_expr(where)


def read(reading: Reading) -> pl.DataFrame:
    where = reading["where"] or "true"
    if reading["reader"] == "polars":
        rows = pl.scan_delta(reading["path"], version=reading["version"])
        return rows.filter(polars_filter(where)).collect()
    table = DeltaTable(reading["path"], version=reading["version"])
    if reading["reader"] == "deltalake":
        return pl.DataFrame(table.to_pyarrow_table())
    query = QueryBuilder().register("t", table)
    return pl.DataFrame(query.execute(f"SELECT id FROM t WHERE {where}").read_all())


if __name__ == "__main__":
    answers = [sorted(read(reading)["id"]) for reading in json.load(sys.stdin)]
    json.dump(answers, sys.stdout)
