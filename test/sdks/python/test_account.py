import os
from typing import Any

from azure.cosmos import PartitionKey, ThroughputProperties
from support import (
    ENDPOINT,
    OTHER_ENDPOINT,
    Case,
    client,
    connect,
    database,
    new_container,
    other,
    rows,
    through,
)


class Account(Case):
    def test_the_account_names_the_address_that_the_client_used(self) -> None:
        self.assertEqual(
            client.get_database_account().WritableLocations[0][
                "databaseAccountEndpoint"
            ],
            ENDPOINT,
        )

    def test_keys_keep_to_their_rights(self) -> None:
        reader = through(connect(key=os.environ["COSMOS_READER_KEY"]), new_container())
        self.assertEqual(rows(reader, "SELECT * FROM c"), [])
        with self.fails(403, "read-only"):
            reader.create_item({"id": "a", "pk": "a"})
        with self.fails(401):
            list(connect(key="d3Jvbmc=").list_databases())

    def test_databases_and_containers(self) -> None:
        db = client.create_database("python é+%20")
        names = ["a", "b c", "ü+%"]
        for name in names * 2:
            db.create_container_if_not_exists(name, PartitionKey("/pk"))
        self.assertEqual([c["id"] for c in db.list_containers(max_item_count=2)], names)
        found = client.query_databases(
            "SELECT * FROM r WHERE r.id = @id",
            parameters=[{"name": "@id", "value": db.id}],
        )
        self.assertEqual([d["id"] for d in found], [db.id])
        descending = db.query_containers(
            "SELECT r.id FROM r ORDER BY r.id DESC", max_item_count=2
        )
        self.assertEqual([c["id"] for c in descending], names[::-1])
        container = db.replace_container("ü+%", PartitionKey("/pk"), default_ttl=60)
        self.assertEqual(container.read()["defaultTtl"], 60)
        container.create_item({"id": "x", "pk": 1})
        self.assertEqual(rows(container, "SELECT VALUE c.id FROM c"), ["x"])
        client.delete_database(db)
        with self.fails(404):
            container.read()

    def test_offers(self) -> None:
        self.assertEqual(new_container().get_throughput().offer_throughput, 400)
        container = new_container(offer_throughput=500)
        self.assertEqual(container.get_throughput().offer_throughput, 500)
        container.replace_throughput(900)
        self.assertEqual(
            through(other, container).get_throughput().offer_throughput, 900
        )
        db = client.create_database(
            "python-shared",
            offer_throughput=ThroughputProperties(auto_scale_max_throughput=4000),
        )
        db.replace_throughput(ThroughputProperties(auto_scale_max_throughput=7000))
        self.assertEqual(db.get_throughput().auto_scale_max_throughput, 7000)

    def test_what_is_not_run_is_refused_by_name(self) -> None:
        container = new_container()
        with self.fails(400, "stored procedures"):
            container.scripts.create_stored_procedure(
                {"id": "s", "body": "function () {}"}
            )
        with self.fails(400, "triggers"):
            container.create_item({"id": "a", "pk": "a"}, post_trigger_include="t")
        with self.fails(400, "users"):
            database.create_user({"id": "u"})
        self.assertEqual(list(container.list_conflicts()), [])

    def test_a_container_is_made_again_with_another_key_under_a_live_client(
        self,
    ) -> None:
        container = new_container()
        container.create_item({"id": "old", "pk": "a"})
        elsewhere = other.get_database_client(database.id)
        elsewhere.delete_container(container.id)
        elsewhere.create_container(container.id, PartitionKey("/tenant"))
        container.create_item({"id": "new", "tenant": "t"})
        self.assertEqual(container.read_item("new", "t")["tenant"], "t")
        self.assertEqual(rows(container, "SELECT VALUE c.id FROM c"), ["new"])

    def test_a_session_reads_its_own_writes_on_another_node(self) -> None:
        container = new_container()
        writer = through(connect(consistency_level="Session"), container)
        reader = through(
            connect(OTHER_ENDPOINT, consistency_level="Session"), container
        )
        for n in range(10):
            headers: Any = writer.upsert_item(
                {"id": "a", "pk": "a", "n": n}
            ).get_response_headers()
            self.assertEqual(writer.read_item("a", "a")["n"], n)
            self.assertEqual(
                reader.read_item("a", "a", session_token=headers["x-ms-session-token"])[
                    "n"
                ],
                n,
            )
