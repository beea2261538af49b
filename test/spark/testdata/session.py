"""A user's PySpark session: evaluates each line of input, and prints its value or its error as a line of JSON."""

import json
import sys

from pyspark.errors import PySparkException
from pyspark.sql import SparkSession
from pyspark.sql.streaming.query import StreamingQuery

spark = SparkSession.builder.remote(sys.argv[1]).getOrCreate()
streams: dict[str, StreamingQuery] = {}


def sql(statement: str) -> list[str]:
    return [" ".join(map(str, row)) for row in spark.sql(statement).collect()]


def follow(table: str, folder: str, since: int, column: str) -> None:
    """Starts or resumes a stream that copies one text for each change into a folder."""
    changes = (
        spark.readStream.format("delta")
        .options(readChangeFeed=True, startingVersion=since)
        .load(table)
    )
    writer = (
        changes.selectExpr(column)
        .writeStream.format("text")
        .option("checkpointLocation", f"{folder}/checkpoint")
    )
    streams[folder] = writer.trigger(processingTime="100 milliseconds").start(
        f"{folder}/rows"
    )


def drain(folder: str) -> list[str]:
    streams[folder].processAllAvailable()
    return [row.value for row in spark.read.text(f"{folder}/rows").collect()]


try:
    for line in sys.stdin:
        try:
            answer = {"rows": eval(line)}
        except PySparkException as error:
            answer = {"error": str(error).partition("JVM stacktrace")[0]}
        print(json.dumps(answer), flush=True)
finally:
    for stream in streams.values():
        stream.stop()
    spark.stop()
