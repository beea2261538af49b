"""Keeps each customer's number of orders and spending in shop.totals, from the change data feed of shop.orders."""

import argparse
from pathlib import Path

import freshet
from pyspark import cloudpickle
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "checkpoint", type=Path, help="a folder; the next run goes on from it"
    )
    parser.add_argument(
        "--follow", action="store_true", help="keep running once it has caught up"
    )
    arguments = parser.parse_args()
    spark, shop = SparkSession.builder.getOrCreate(), freshet.Database("shop")

    # With no starting version, the rows that the table has now come first, as inserts.
    changes = spark.readStream.load(
        shop.table("orders"), format="delta", readChangeFeed=True
    )
    sign = F.when(
        F.col("_change_type").isin("insert", "update_postimage"), 1
    ).otherwise(-1)
    cents = F.aggregate(
        "items",
        F.lit(0).cast("bigint"),
        lambda total, item: total + item.quantity * item.cents,
    )
    totals = (
        changes.where(F.col("customer").isNotNull())
        .groupBy(F.col("customer").alias("id"))
        .agg(F.sum(sign).alias("orders"), F.sum(sign * cents).alias("cents"))
    )

    def store(changed: DataFrame, _batch: int) -> None:
        """Writes totals, not increments, so a batch that is repeated after a crash does no harm."""
        documents = changed.select(F.to_json(F.struct("*")).alias("json"))
        shop.upsert("totals", (row.json for row in documents.toLocalIterator()))

    cloudpickle.register_pickle_by_value(freshet)  # type: ignore[no-untyped-call]  # Spark lacks the module
    writer = totals.writeStream.outputMode("update").foreachBatch(store)
    writer = writer.option("checkpointLocation", str(arguments.checkpoint.resolve()))
    (
        writer if arguments.follow else writer.trigger(availableNow=True)
    ).start().awaitTermination()


if __name__ == "__main__":
    main()
