"""Learns which orders come back, and stores each order's risk in shop.scores from the executors."""

from collections.abc import Iterator

import freshet
from pyspark import cloudpickle
from pyspark.ml.classification import LogisticRegression
from pyspark.ml.feature import VectorAssembler
from pyspark.ml.functions import vector_to_array
from pyspark.sql import Row, SparkSession
from pyspark.sql import functions as F


def main() -> None:
    spark, shop = SparkSession.builder.getOrCreate(), freshet.Database("shop")
    orders = (
        spark.read.load(shop.table("orders"), format="delta")
        .select(
            "id",
            F.col("returned").cast("double").alias("label"),
            F.inline_outer("items"),
        )
        .groupBy("id", "label")
        .agg(
            F.sum("quantity").alias("units"),
            F.sum(F.col("quantity") * F.col("cents")).alias("total"),
        )
        .fillna(0, ["units", "total"])
    )
    features = VectorAssembler(
        inputCols=["units", "total"], outputCol="features"
    ).transform(orders)
    model = LogisticRegression(maxIter=5, regParam=0.1).fit(
        features.dropna(subset="label")
    )
    risk = vector_to_array(F.col("probability"))[1].alias("risk")
    documents = model.transform(features).select(
        F.to_json(F.struct(F.col("id"), risk)).alias("json")
    )

    def store(rows: Iterator[Row]) -> None:
        shop.upsert("scores", (row.json for row in rows))

    cloudpickle.register_pickle_by_value(freshet)  # type: ignore[no-untyped-call]  # executors lack the module
    documents.foreachPartition(store)


if __name__ == "__main__":
    main()
