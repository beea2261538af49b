"""Prints the revenue of each country and product, with Polars."""

import os

import polars as pl


def container(name: str) -> pl.LazyFrame:
    url = os.environ.get("FRESHET_URL", "http://127.0.0.1:8081")
    catalog = pl.Catalog(
        url, bearer_token=os.environ["FRESHET_KEY"], require_https=False
    )
    return catalog.scan_table("freshet", "shop", name)


def main() -> None:
    items = (
        container("orders")
        .select("customer", "items")
        .explode("items", empty_as_null=False, keep_nulls=False)
    )
    customers = container("customers").select(
        pl.col("address").struct.field("country"), customer="id"
    )
    revenue = (
        items.unnest("items")
        .join(customers, on="customer")
        .group_by("country", "sku")
        .agg(cents=(pl.col("quantity") * pl.col("cents")).sum())
    )
    print(revenue.sort("country", "sku").collect().write_csv(), end="")


if __name__ == "__main__":
    main()
