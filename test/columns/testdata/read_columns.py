"""Prints columns of a Delta table as Polars reads them: a JSON array a line, in the order of the ids."""

import json
import sys
from datetime import datetime
from decimal import Decimal

import polars as pl


def plain(value: object) -> object:
    """Spells a value as Freshet's SQL results do."""
    match value:
        case dict():
            return {name: plain(field) for name, field in value.items()}
        case list():
            return [plain(element) for element in value]
        case datetime():
            return value.isoformat().replace("+00:00", "Z")
        case Decimal() | float() if value == int(value):
            return int(value)
    return value


if __name__ == "__main__":
    table = pl.read_delta(sys.argv[1]).sort("id")
    for name in sys.argv[2:]:
        print(json.dumps(plain(table[name].to_list()), separators=(",", ":")))
