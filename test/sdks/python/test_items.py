from typing import Any

from azure.core import MatchConditions
from azure.cosmos import PartitionKey
from azure.cosmos.exceptions import CosmosBatchOperationError
from azure.cosmos.partition_key import NonePartitionKeyValue, NullPartitionKeyValue
from support import Case, new_container, numbers, rows


class Items(Case):
    def test_writes_with_etags(self) -> None:
        container = new_container()
        first = container.create_item({"id": "a", "pk": "k", "n": 1})
        self.assertEqual(container.read_item("a", "k"), first)
        with self.fails(409):
            container.create_item(first)
        unchanged: dict[str, Any] = {
            "etag": first["_etag"],
            "match_condition": MatchConditions.IfNotModified,
        }
        self.assertEqual(
            container.replace_item("a", {**first, "n": 2}, **unchanged)["n"], 2
        )
        with self.fails(412):
            container.upsert_item(first, **unchanged)
        with self.fails(412):
            container.delete_item("a", "k", **unchanged)
        self.assertEqual(
            container.upsert_item({"id": "a", "pk": "k"}, no_response=True), {}
        )
        container.delete_item("a", "k")
        with self.fails(404):
            container.read_item("a", "k")

    def test_an_item_stands_for_its_self_link(self) -> None:
        container = new_container()
        item = container.create_item({"id": "a", "pk": "k"})
        self.assertEqual(container.read_item(item, "k"), item)
        self.assertEqual(container.replace_item(item, {**item, "n": 2})["n"], 2)
        container.delete_item(item, "k")
        with self.fails(404):
            container.read_item(item, "k")

    def test_odd_ids(self) -> None:
        container = new_container()
        for name in [
            "a b",
            " a",
            "100%",
            "a%20b",
            "a+b",
            "Ünï-日本語-😀",
            "a=b&c;d,e:f@g",
            "x" * 1023,
        ]:
            container.create_item({"id": name, "pk": "k"})
            self.assertEqual(container.read_item(name, "k")["id"], name)
            container.delete_item(name, "k")

    def test_odd_partition_keys_are_all_different(self) -> None:
        container = new_container()
        keys: list[Any] = ["é日本😀", "", 'a"b\\c', 1, "1", 1.5, -7, True, False]
        for n, key in enumerate([*keys, None]):
            container.create_item({"id": "same", "pk": key, "n": n})
        container.create_item({"id": "same", "n": len(keys) + 1})
        for n, key in enumerate([*keys, NullPartitionKeyValue, NonePartitionKeyValue]):
            self.assertEqual(container.read_item("same", key)["n"], n)
            self.assertEqual(
                rows(container, "SELECT VALUE c.n FROM c", partition_key=key), [n]
            )

    def test_patch(self) -> None:
        container = new_container()
        container.create_item({"id": "a", "pk": "k", "n": 1, "list": [1, 2, 3]})
        operations: list[dict[str, Any]] = [
            {"op": "add", "path": "/list/1", "value": 9},
            {"op": "add", "path": "/list/-", "value": 4},
            {"op": "remove", "path": "/list/0"},
            {"op": "incr", "path": "/n", "value": 2},
        ]
        patched = container.patch_item(
            "a", "k", operations, filter_predicate="from c where c.n = 1"
        )
        self.assertEqual((patched["list"], patched["n"]), ([9, 2, 3, 4], 3))
        with self.fails(412):
            container.patch_item(
                "a", "k", operations, filter_predicate="from c where c.n = 1"
            )

    def test_a_batch_is_all_or_nothing(self) -> None:
        container = new_container()
        a, b = {"id": "a", "pk": "k", "n": 0}, {"id": "b", "pk": "k"}
        patch = [{"op": "incr", "path": "/n", "value": 5}]
        results = container.execute_item_batch(
            [("create", (a,)), ("patch", ("a", patch)), ("read", ("a",))], "k"
        )
        self.assertEqual([result["statusCode"] for result in results], [201, 200, 200])
        self.assertEqual(results[2]["resourceBody"]["n"], 5)
        with self.assertRaises(CosmosBatchOperationError) as caught:
            container.execute_item_batch(
                [("upsert", (b,)), ("create", (a,)), ("delete", ("a",))], "k"
            )
        self.assertEqual(
            (caught.exception.error_index, caught.exception.status_code), (1, 409)
        )
        self.assertEqual(rows(container, "SELECT VALUE c.id FROM c"), ["a"])

    def test_hierarchical_keys(self) -> None:
        container = new_container(PartitionKey(["/t", "/u"], kind="MultiHash"))
        for t, u in [("a", 1), ("a", 2), ("ab", 1)]:
            container.create_item({"id": "x", "t": t, "u": u})
        self.assertEqual(container.read_item("x", ["a", 2])["u"], 2)
        self.assertEqual(
            rows(
                container, "SELECT VALUE c.u FROM c ORDER BY c.u", partition_key=["a"]
            ),
            [1, 2],
        )

    def test_unique_keys(self) -> None:
        container = new_container(
            unique_key_policy={"uniqueKeys": [{"paths": ["/first", "/last"]}]}
        )
        container.create_item({"id": "a", "pk": 1, "first": "x", "last": "y"})
        container.create_item({"id": "b", "pk": 1, "first": "x"})
        with self.fails(409):
            container.patch_item("b", 1, [{"op": "set", "path": "/last", "value": "y"}])

    def test_items_expire(self) -> None:
        container = new_container(default_ttl=-1)
        container.create_item({"id": "stays", "pk": "k"})
        container.create_item({"id": "goes", "pk": "k", "ttl": 1})
        self.eventually(
            lambda: rows(container, "SELECT VALUE c.id FROM c") == ["stays"]
        )

    def test_reading_many_and_deleting_by_key(self) -> None:
        container = numbers()
        container.delete_all_items_by_partition_key("k0")
        self.assertEqual(len(list(container.read_all_items(max_item_count=3))), 20)
        found = container.read_items([("i0", "k0"), ("i1", "k1"), ("i7", "k2")])
        self.assertEqual(sorted(item["n"] for item in found), [1, 7])
