from typing import Any

from azure.cosmos import ContainerProxy, PartitionKey
from support import Case, new_container, numbers, other, rows, through


class Queries(Case):
    container: ContainerProxy

    @classmethod
    def setUpClass(cls) -> None:
        cls.container = numbers()

    def test_order_by_and_aggregates_over_several_pages(self) -> None:
        cases: dict[str, list[Any]] = {
            "SELECT VALUE c.n FROM c ORDER BY c.n DESC": list(range(24, -1, -1)),
            "SELECT c.n FROM c ORDER BY c.n OFFSET 5 LIMIT 4": [
                {"n": n} for n in range(5, 9)
            ],
            "SELECT DISTINCT VALUE c.pk FROM c ORDER BY c.pk": [
                f"k{n}" for n in range(5)
            ],
            "SELECT VALUE AVG(c.n) FROM c": [12],
            "SELECT c.pk, SUM(c.n) AS sum FROM c GROUP BY c.pk": [
                {"pk": f"k{n}", "sum": 50 + 5 * n} for n in range(5)
            ],
        }
        for query, want in cases.items():
            self.assertEqual(rows(self.container, query, max_item_count=3), want, query)

    def test_parameters_that_are_arrays_or_objects(self) -> None:
        query = "SELECT VALUE c.n FROM c WHERE ARRAY_CONTAINS(@list, c.n) OR c.at = @at ORDER BY c.n"
        parameters = [
            {"name": "@list", "value": [3, 1]},
            {"name": "@at", "value": {"n": 20}},
        ]
        self.assertEqual(rows(self.container, query, parameters=parameters), [1, 3, 20])

    def test_a_continuation_works_on_another_node(self) -> None:
        def pages(container: ContainerProxy, token: str | None) -> Any:
            query = "SELECT VALUE c.n FROM c ORDER BY c.n"
            return container.query_items(
                query, enable_cross_partition_query=True, max_item_count=10
            ).by_page(token)

        first = pages(self.container, None)
        self.assertEqual(list(next(first)), list(range(10)))
        rest = pages(through(other, self.container), first.continuation_token)
        self.assertEqual([n for page in rest for n in page], list(range(10, 25)))

    def test_the_feed_range_of_a_key_holds_only_that_key(self) -> None:
        keys: list[Any] = ["a", "é日本", 1, -2.5, True]
        for version in (1, 2):
            container = new_container(PartitionKey("/pk", version=version))
            for n, key in enumerate(keys):
                container.create_item({"id": "x", "pk": key, "n": n})
            for n, key in enumerate(keys):
                feed_range = container.feed_range_from_partition_key(key)
                self.assertEqual(
                    rows(container, "SELECT VALUE c.n FROM c", feed_range=feed_range),
                    [n],
                    (version, key),
                )

    def test_metrics_show_the_documents_read(self) -> None:
        rows(
            self.container,
            "SELECT * FROM c",
            partition_key="k1",
            populate_query_metrics=True,
            populate_index_metrics=True,
        )
        headers = self.container.client_connection.last_response_headers
        self.assertIn(
            "retrievedDocumentCount=5",
            headers["x-ms-documentdb-query-metrics"].split(";"),
        )
        self.assertTrue(headers["x-ms-cosmos-index-utilization"])

    def test_a_syntax_error_says_where_it_is(self) -> None:
        with self.fails(400, "line 1, column 10"):
            rows(self.container, "SELECT * FORM c")
