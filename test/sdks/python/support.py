"""What the tests of the Python SDK share."""

import os
import time
import unittest
import urllib.request
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from azure.cosmos import ContainerProxy, CosmosClient, PartitionKey
from azure.cosmos.exceptions import CosmosHttpResponseError

ENDPOINT = os.environ["COSMOS_ENDPOINT"]
OTHER_ENDPOINT = os.environ["COSMOS_OTHER_ENDPOINT"]
KEY = os.environ["COSMOS_KEY"]


def connect(endpoint: str = ENDPOINT, key: str = KEY, **options: Any) -> CosmosClient:
    text = f"AccountEndpoint={endpoint};AccountKey={key};"
    return CosmosClient.from_connection_string(text, **options)


client = connect()
other = connect(OTHER_ENDPOINT)
database = client.create_database_if_not_exists("python")


def new_container(key: PartitionKey | None = None, **options: Any) -> ContainerProxy:
    name = str(uuid.uuid4())
    database.create_container(name, key or PartitionKey("/pk"), **options)
    return database.get_container_client(name)


def numbers() -> ContainerProxy:
    """Makes a container with the items n = 0 to 24, under five keys."""
    container = new_container()
    for n in range(25):
        container.create_item(
            {"id": f"i{n}", "pk": f"k{n % 5}", "n": n, "at": {"n": n}}
        )
    return container


def through(some_client: CosmosClient, container: ContainerProxy) -> ContainerProxy:
    return some_client.get_database_client(database.id).get_container_client(
        container.id
    )


def rows(container: ContainerProxy, query: str, **options: Any) -> list[Any]:
    if "partition_key" not in options and "feed_range" not in options:
        options["enable_cross_partition_query"] = True
    return list(container.query_items(query, **options))


def restart() -> None:
    urllib.request.urlopen(os.environ["COSMOS_RESTART_URL"], data=b"").close()


class Case(unittest.TestCase):
    @contextmanager
    def fails(self, status: int, message: str = "") -> Iterator[None]:
        with self.assertRaises(CosmosHttpResponseError) as caught:
            yield
        self.assertEqual(caught.exception.status_code, status, caught.exception)
        self.assertIn(message, str(caught.exception))

    def eventually(self, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + 60
        while not condition():
            self.assertLess(time.monotonic(), deadline, "gave up waiting")
            time.sleep(0.1)
