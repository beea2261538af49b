"""Keeps a Delta table of orders current with deltalake's MERGE.

Usage: merge.py TABLE ORDERS.jsonl

Each line of standard input is a request, and gets one line of JSON in answer:
    merge FILE   merges the JSON Lines file by id, and gives the seconds that took, without parsing
    totals       gives the count and the sum in cents of each status, as text
"""

import json
import sys
import time

import pyarrow.json  # type: ignore[import-untyped]  # pyarrow ships no types
from deltalake import DeltaTable, write_deltalake


def merge(table: DeltaTable, path: str) -> float:
    changes = pyarrow.json.read_json(path)
    start = time.perf_counter()
    merger = table.merge(
        changes, "old.id = new.id", source_alias="new", target_alias="old"
    )
    merger.when_matched_update_all().when_not_matched_insert_all().execute()
    return time.perf_counter() - start


def totals(table: DeltaTable) -> list[list[str]]:
    rows = table.to_pyarrow_dataset().to_table(columns=["status", "total"])
    groups = rows.group_by("status").aggregate([("total", "count"), ("total", "sum")])
    return sorted(
        [
            group["status"],
            str(group["total_count"]),
            str(round(group["total_sum"] * 100)),
        ]
        for group in groups.to_pylist()
    )


def main() -> None:
    location, orders = sys.argv[1:]
    write_deltalake(location, pyarrow.json.read_json(orders))
    table = DeltaTable(location)
    for line in sys.stdin:
        request, _, path = line.rstrip("\n").partition(" ")
        print(
            json.dumps(merge(table, path) if request == "merge" else totals(table)),
            flush=True,
        )


if __name__ == "__main__":
    main()
