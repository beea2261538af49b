from datetime import UTC, datetime, timedelta
from typing import Any

from azure.cosmos import ContainerProxy
from support import Case, new_container, numbers, other, restart, through


def drain(container: ContainerProxy, **options: Any) -> tuple[list[Any], str]:
    changes = list(container.query_items_change_feed(max_item_count=4, **options))
    return changes, container.client_connection.last_response_headers["etag"]


class Feed(Case):
    def test_the_latest_version_of_each_item(self) -> None:
        container = numbers()
        container.upsert_item({"id": "i0", "pk": "k0", "n": -1})
        container.delete_item("i1", "k1")
        want = [*range(2, 25), -1]
        (whole,) = container.read_feed_ranges()
        starts: list[tuple[dict[str, Any], list[int]]] = [
            ({"start_time": "Beginning"}, want),
            ({"start_time": "Beginning", "feed_range": whole}, want),
            ({"start_time": "Beginning", "partition_key": "k1"}, [6, 11, 16, 21]),
            ({"start_time": datetime.now(UTC) - timedelta(hours=1)}, want),
            ({"start_time": "Now"}, []),
        ]
        for start, changed in starts:
            self.assertEqual(
                [change["n"] for change in drain(container, **start)[0]], changed, start
            )

    def test_all_versions_and_deletes(self) -> None:
        container = new_container()
        _, token = drain(container, mode="AllVersionsAndDeletes")
        container.create_item({"id": "a", "pk": "k", "n": 1})
        container.upsert_item({"id": "a", "pk": "k", "n": 2})
        container.delete_item("a", "k")
        changes, _ = drain(container, continuation=token)
        self.assertEqual(
            [change["metadata"]["operationType"] for change in changes],
            ["create", "replace", "delete"],
        )
        self.assertEqual([change["current"]["n"] for change in changes[:2]], [1, 2])

    def test_the_feed_goes_on_across_a_restart_and_on_another_node(self) -> None:
        container = numbers()
        _, token = drain(container, start_time="Beginning")
        container.create_item({"id": "before", "pk": "k"})
        restart()
        container.create_item({"id": "after", "pk": "k"})
        for target in (container, through(other, container)):
            self.assertEqual(
                [change["id"] for change in drain(target, continuation=token)[0]],
                ["before", "after"],
            )
