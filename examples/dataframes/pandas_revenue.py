"""Prints the revenue of each country and product, with pandas."""

import pandas as pd
from polars_revenue import container


def read(name: str, *columns: str) -> pd.DataFrame:
    """Polars does the reading, since the deltalake package cannot apply deletion vectors."""
    return (
        container(name)
        .select(columns)
        .collect()
        .to_pandas(use_pyarrow_extension_array=True)
    )


def main() -> None:
    orders = (
        read("orders", "customer", "items")
        .explode("items", ignore_index=True)
        .dropna(subset="items")
    )
    items = orders["items"].struct.explode().assign(customer=orders["customer"])
    customers = read("customers", "id", "address")
    customers["country"] = customers["address"].struct.field("country")
    sold = items.merge(customers, left_on="customer", right_on="id")
    sold["cents"] *= sold["quantity"]
    print(
        sold.groupby(["country", "sku"], dropna=False)["cents"].sum().to_csv(), end=""
    )


if __name__ == "__main__":
    main()
