import static org.junit.jupiter.api.Assertions.*;

import com.azure.cosmos.*;
import com.azure.cosmos.models.*;
import com.fasterxml.jackson.databind.JsonNode;
import java.util.*;
import org.junit.jupiter.api.Test;

class AccountTest extends Support {
  @Test
  void keysKeepToTheirRights() {
    try (var reader =
        builder("COSMOS_ENDPOINT").key(System.getenv("COSMOS_READER_KEY")).buildClient()) {
      var container = through(reader, newContainer());
      assertEquals(List.of(), ids(container));
      fails(403, "read-only", () -> container.createItem(json("{'id':'a','pk':'k'}")));
    }
  }

  @Test
  void databasesAndContainers() {
    var db = CLIENT.getDatabase("java é+%20");
    CLIENT.createDatabase(db.getId());
    fails(409, "exists", () -> CLIENT.createDatabase(db.getId()));
    for (String name : List.of("a", "ü+% b", "a")) {
      db.createContainerIfNotExists(name, "/pk");
    }
    assertEquals(
        List.of("a", "ü+% b"),
        db.readAllContainers().stream().map(CosmosContainerProperties::getId).toList());
    assertEquals(1, db.queryContainers("SELECT * FROM r WHERE r.id = 'a'").stream().count());
    assertEquals(
        1,
        CLIENT
            .queryDatabases("SELECT * FROM r WHERE r.id = 'java'", new CosmosQueryRequestOptions())
            .stream()
            .count());
    var container = db.getContainer("ü+% b");
    container.replace(container.read().getProperties().setDefaultTimeToLiveInSeconds(60));
    assertEquals(60, container.read().getProperties().getDefaultTimeToLiveInSeconds());
    container.createItem(json("{'id':'x','pk':'k'}"));
    assertEquals(List.of("x"), ids(container));
    var everything =
        CosmosChangeFeedRequestOptions.createForProcessingFromBeginning(FeedRange.forFullRange());
    assertEquals(1, container.queryChangeFeed(everything, JsonNode.class).stream().count());
    var counted = container.read(new CosmosContainerRequestOptions().setQuotaInfoEnabled(true));
    assertTrue(counted.getCurrentResourceQuotaUsage().startsWith("documentsCount=1;"));
    db.delete();
    fails(404, "no database", container::read);
  }

  @Test
  void offers() {
    var definition = definition("/pk");
    DATABASE.createContainer(definition, ThroughputProperties.createManualThroughput(500));
    var container = DATABASE.getContainer(definition.getId());
    assertEquals(500, container.readThroughput().getProperties().getManualThroughput());
    assertEquals(400, container.readThroughput().getMinThroughput());
    container.replaceThroughput(ThroughputProperties.createManualThroughput(900));
    assertEquals(
        900, through(OTHER, container).readThroughput().getProperties().getManualThroughput());

    CLIENT.createDatabase("java-shared", ThroughputProperties.createAutoscaledThroughput(4000));
    var shared = CLIENT.getDatabase("java-shared");
    shared.replaceThroughput(ThroughputProperties.createAutoscaledThroughput(7000));
    assertEquals(7000, shared.readThroughput().getProperties().getAutoscaleMaxThroughput());
  }

  @Test
  void whatIsNotRunIsRefusedByName() {
    var container = newContainer();
    var item = json("{'id':'a','pk':'k'}");
    var procedure = new CosmosStoredProcedureProperties("s", "function () {}");
    fails(400, "stored procedures", () -> container.getScripts().createStoredProcedure(procedure));
    fails(
        400,
        "triggers",
        () ->
            container.createItem(
                item, new CosmosItemRequestOptions().setPreTriggerInclude(List.of("t"))));
    try (var direct = builder("COSMOS_ENDPOINT").directMode().buildClient()) {
      fails(400, "gateway mode", () -> through(direct, container).createItem(item));
    }
  }

  @Test
  void aContainerIsMadeAgainWithAnotherKeyUnderALiveClient() {
    var container = newContainer();
    container.createItem(json("{'id':'old','pk':'k'}"));
    assertEquals(List.of("old"), ids(container));
    for (String key : List.of("a", "b")) {
      through(OTHER, container).delete();
      OTHER.getDatabase(DATABASE.getId()).createContainer(container.getId(), "/" + key);
      if (key.equals("b")) {
        assertEquals(List.of(), ids(container));
      }
      container.createItem(json("{'id':'new','%s':'k'}", key));
      assertEquals("k", container.readItem("new", K, JsonNode.class).getItem().get(key).asText());
      assertEquals(List.of("new"), ids(container));
    }
  }

  @Test
  void aSessionReadsItsOwnWritesOnAnotherNode() {
    var container = newContainer();
    try (var session =
        builder("COSMOS_OTHER_ENDPOINT").consistencyLevel(ConsistencyLevel.SESSION).buildClient()) {
      var elsewhere = through(session, container);
      for (int n : range(10)) {
        String token =
            container.upsertItem(json("{'id':'a','pk':'k','n':%d}", n)).getSessionToken();
        var options = new CosmosItemRequestOptions().setSessionToken(token);
        assertEquals(
            n, elsewhere.readItem("a", K, options, JsonNode.class).getItem().get("n").asInt());
      }
      elsewhere.upsertItem(json("{'id':'a','pk':'k','n':-1}"));
      assertEquals(List.of(-1), numbersUnder(elsewhere, K));
    }
  }
}
