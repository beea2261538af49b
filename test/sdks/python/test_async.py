import asyncio
import unittest

from azure.cosmos.aio import CosmosClient
from support import KEY, OTHER_ENDPOINT, database, new_container


class Async(unittest.IsolatedAsyncioTestCase):
    async def test_concurrent_patches_a_query_and_the_feed(self) -> None:
        name = new_container().id
        async with CosmosClient(OTHER_ENDPOINT, KEY) as client:
            container = client.get_database_client(database.id).get_container_client(
                name
            )
            await container.create_item({"id": "a b+%", "pk": "é", "n": 0})
            add = [{"op": "incr", "path": "/n", "value": 1}]
            await asyncio.gather(
                *(container.patch_item("a b+%", "é", add) for _ in range(20))
            )
            rows = container.query_items("SELECT c.n FROM c ORDER BY c.n")
            self.assertEqual([row async for row in rows], [{"n": 20}])
            changes = container.query_items_change_feed(start_time="Beginning")
            self.assertEqual([change["n"] async for change in changes], [20])
