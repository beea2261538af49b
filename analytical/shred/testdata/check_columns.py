"""Read a Delta table with Polars, and check each row's columns against its _doc.

Usage: check_columns.py TABLE ROWS
"""

import json
import sys
from datetime import date, datetime
from decimal import Decimal
from typing import Any

SYSTEM_COLUMNS = {"id", "_ts", "_seq", "_doc", "_misfits"}


def parse(text: str) -> Any:
    return json.loads(text, parse_float=Decimal)


def holds(column: Any, value: Any) -> bool:
    """Report whether what a reader gave for a column is the document's value."""
    if column is None or value is None:
        return column is value
    if isinstance(column, dict):
        return all(holds(column.get(k), value.get(k)) for k in {*column, *value})
    if isinstance(column, list):
        return len(column) == len(value) and all(map(holds, column, value))
    if isinstance(column, date):
        kind = datetime if isinstance(column, datetime) else date
        return column == kind.fromisoformat(value)
    if isinstance(column, float):
        column = Decimal(repr(column))
    elif isinstance(column, str) and not isinstance(value, str):
        column = parse(column)
    return bool(column == value)


def check(rows: list[dict[str, Any]], count: int) -> None:
    assert len(rows) == count, f"{len(rows)} rows, not {count}"
    for row in rows:
        columns = {k: v for k, v in row.items() if k not in SYSTEM_COLUMNS}
        assert holds(columns, parse(row["_doc"])), f"{row['_doc']} reads as {columns}"


if __name__ == "__main__":
    import polars

    check(polars.read_delta(sys.argv[1]).to_dicts(), int(sys.argv[2]))
