import static org.junit.jupiter.api.Assertions.*;

import com.azure.cosmos.*;
import com.azure.cosmos.models.*;
import com.fasterxml.jackson.databind.JsonNode;
import java.util.*;
import org.junit.jupiter.api.Test;

class ItemsTest extends Support {
  @Test
  void writesWithETags() {
    var container = newContainer();
    var item = json("{'id':'a','pk':'k','n':1}");
    var created = container.createItem(item);
    assertEquals(created.getItem(), container.readItem("a", K, JsonNode.class).getItem());
    fails(409, "", () -> container.createItem(item));
    var unchanged = new CosmosItemRequestOptions().setIfMatchETag(created.getETag());
    assertEquals(
        2,
        container
            .replaceItem(json("{'id':'a','pk':'k','n':2}"), "a", K, unchanged)
            .getItem()
            .get("n")
            .asInt());
    fails(412, "", () -> container.deleteItem("a", K, unchanged));
    assertNull(
        container
            .upsertItem(
                item, new CosmosItemRequestOptions().setContentResponseOnWriteEnabled(false))
            .getItem());
    container.deleteItem(created.getItem(), new CosmosItemRequestOptions());
    fails(404, "", () -> container.readItem("a", K, JsonNode.class));
  }

  @Test
  void oddIds() {
    var container = newContainer();
    for (String id :
        List.of("a b", "100%", "a%20b", "a+b", "Ünï-日本語-😀", "a=b&c;d,e:f@g", "x".repeat(1023))) {
      container.createItem(json("{'id':'%s','pk':'k'}", id));
      assertEquals(id, container.readItem(id, K, JsonNode.class).getItem().get("id").asText());
    }
  }

  @Test
  void oddPartitionKeysAreAllDifferent() {
    var container = newContainer();
    List<Object> values = Arrays.asList("é日本😀", "", "a\"b\\c", 1, "1", -1.5, true, null);
    for (int n : range(values.size())) {
      container.createItem(
          json("{'id':'same','n':%d,'pk':%s}", n, MAPPER.valueToTree(values.get(n))));
    }
    container.createItem(json("{'id':'same','n':%d}", values.size()));
    for (int n : range(values.size() + 1)) {
      var key = n < values.size() ? new PartitionKey(values.get(n)) : PartitionKey.NONE;
      assertEquals(n, container.readItem("same", key, JsonNode.class).getItem().get("n").asInt());
      if (key != PartitionKey.NONE) { // which the SDK leaves out of a query
        assertEquals(List.of(n), numbersUnder(container, key));
      }
    }
  }

  @Test
  void patch() {
    var container = newContainer();
    container.createItem(json("{'id':'a','pk':'k','n':1,'list':[1,2,3],'old':true}"));
    var patch =
        CosmosPatchOperations.create()
            .add("/list/-", 4)
            .set("/list/1", "two")
            .remove("/list/0")
            .increment("/n", 2)
            .move("/old", "/new");
    var options = new CosmosPatchItemRequestOptions().setFilterPredicate("from c where c.n = 1");
    container.patchItem("a", K, patch, options, JsonNode.class);
    fails(412, "", () -> container.patchItem("a", K, patch, options, JsonNode.class));
    assertEquals(
        List.of(json("{'n':3,'list':['two',3,4],'new':true}")),
        rows(container, "SELECT c.n, c.list, c.old, c.new FROM c", JsonNode.class));
  }

  @Test
  void aBatchIsAllOrNothing() {
    var container = newContainer();
    assertEquals(List.of(201, 201, 200, 200), batch(container, "a", "b"));
    assertEquals(List.of(424, 409, 424, 424), batch(container, "c", "b"));
    assertEquals(List.of("a", "b"), ids(container));
  }

  private static List<Integer> batch(CosmosContainer container, String first, String second) {
    var batch = CosmosBatch.createCosmosBatch(K);
    batch.upsertItemOperation(json("{'id':'%s','pk':'k'}", first));
    batch.createItemOperation(json("{'id':'%s','pk':'k'}", second));
    batch.patchItemOperation(first, CosmosPatchOperations.create().increment("/n", 1));
    batch.readItemOperation(first);
    return container.executeCosmosBatch(batch).getResults().stream()
        .map(CosmosBatchOperationResult::getStatusCode)
        .toList();
  }

  @Test
  void bulkGivesEachOperationItsOwnOutcome() {
    var container = newContainer();
    container.createItem(json("{'id':'i0','pk':0}"));
    var operations =
        range(250).stream()
            .map(
                n ->
                    CosmosBulkOperations.getCreateItemOperation(
                        json("{'id':'i%d','pk':%d}", n, n % 7), new PartitionKey(n % 7)))
            .toList();
    Map<Integer, Integer> statuses = new HashMap<>();
    container
        .executeBulkOperations(operations)
        .forEach(result -> statuses.merge(result.getResponse().getStatusCode(), 1, Integer::sum));
    assertEquals(Map.of(201, 249, 409, 1), statuses);
    assertEquals(List.of(250), rows(container, "SELECT VALUE COUNT(1) FROM c", Integer.class));
  }

  @Test
  void hierarchicalAndUniqueKeys() {
    var key =
        new PartitionKeyDefinition()
            .setKind(PartitionKind.MULTI_HASH)
            .setVersion(PartitionKeyDefinitionVersion.V2)
            .setPaths(List.of("/t", "/u"));
    var unique = new UniqueKeyPolicy().setUniqueKeys(List.of(new UniqueKey(List.of("/email"))));
    var container =
        create(definition("/t").setPartitionKeyDefinition(key).setUniqueKeyPolicy(unique));
    for (int n : range(3)) {
      container.createItem(
          json("{'id':'a','t':'%s','u':%d,'n':%2$d,'email':'x'}", n < 2 ? "k" : "kk", n));
    }
    fails(409, "", () -> container.createItem(json("{'id':'b','t':'k','u':1,'email':'x'}")));
    assertEquals(
        List.of(1), numbersUnder(container, new PartitionKeyBuilder().add("k").add(1).build()));
    assertEquals(
        List.of(0, 1), numbersUnder(container, new PartitionKeyBuilder().add("k").build()));
  }

  @Test
  void itemsExpire() throws InterruptedException {
    var container = create(definition("/pk").setDefaultTimeToLiveInSeconds(1));
    container.createItem(json("{'id':'stays','pk':'k','ttl':-1}"));
    container.createItem(json("{'id':'goes','pk':'k'}"));
    eventually(() -> ids(container).equals(List.of("stays")));
  }

  @Test
  void deletingByKeyAndReadingMany() {
    var container = numbers();
    container.deleteAllItemsByPartitionKey(new PartitionKey("k0"), new CosmosItemRequestOptions());
    assertEquals(20, ids(container).size());
    assertEquals(
        5, container.readAllItems(new PartitionKey("k1"), JsonNode.class).stream().count());
    var wanted =
        range(3).stream()
            .map(n -> new CosmosItemIdentity(new PartitionKey("k" + n), "i" + n))
            .toList();
    assertEquals(2, container.readMany(wanted, JsonNode.class).getResults().size());
  }
}
