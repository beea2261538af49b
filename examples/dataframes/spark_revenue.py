"""Prints the revenue of each country and product, with PySpark."""

from freshet import Database
from pyspark.sql import SparkSession
from pyspark.sql import functions as F


def main() -> None:
    spark, shop = SparkSession.builder.getOrCreate(), Database("shop")
    # With the Unity Catalog connector, this is spark.table("freshet.shop.orders").
    orders = spark.read.load(shop.table("orders"), format="delta")
    customers = spark.read.load(shop.table("customers"), format="delta")
    revenue = (
        orders.select("customer", F.inline("items"))
        .join(
            customers.select(F.col("id").alias("customer"), "address.country"),
            "customer",
        )
        .groupBy("country", "sku")
        .agg(F.sum(F.col("quantity") * F.col("cents")).alias("cents"))
    )
    for row in [revenue.columns, *revenue.orderBy("country", "sku").collect()]:
        print(*row, sep=",")


if __name__ == "__main__":
    main()
