import static org.junit.jupiter.api.Assertions.*;

import com.azure.cosmos.*;
import com.azure.cosmos.models.*;
import com.fasterxml.jackson.databind.JsonNode;
import java.util.*;
import org.junit.jupiter.api.Test;

class QueriesTest extends Support {
  private static final CosmosContainer NUMBERS = numbers();

  @Test
  void orderByAndAggregatesOverSeveralPages() {
    assertEquals(range(25), rows(NUMBERS, "SELECT VALUE c.n FROM c ORDER BY c.n", Integer.class));
    assertEquals(
        List.of(19, 18, 17, 16),
        rows(NUMBERS, "SELECT VALUE c.n FROM c ORDER BY c.n DESC OFFSET 5 LIMIT 4", Integer.class));
    assertEquals(
        List.of(50, 55, 60, 65, 70),
        rows(NUMBERS, "SELECT VALUE SUM(c.n) FROM c GROUP BY c.pk", Integer.class));
    assertEquals(
        List.of("k0", "k1", "k2", "k3", "k4"),
        rows(NUMBERS, "SELECT DISTINCT VALUE c.pk FROM c ORDER BY c.pk", String.class));
    assertEquals(
        List.of(json("{'avg':12,'max':24}")),
        rows(NUMBERS, "SELECT AVG(c.n) AS avg, MAX(c.n) AS max FROM c", JsonNode.class));
  }

  @Test
  void valuesThatAreObjectsOrArrays() {
    assertEquals(
        List.of(json("{'n':7}")),
        rows(NUMBERS, "SELECT VALUE c.at FROM c WHERE c.n = 7", JsonNode.class));
    // The SDK flattens a page whose only row is an array.
    assertEquals(
        List.of(json("[7,'k2']"), json("[8,'k3']")),
        rows(
            NUMBERS,
            "SELECT VALUE [c.n, c.pk] FROM c WHERE c.n IN (7, 8) ORDER BY c.n",
            JsonNode.class));
  }

  @Test
  void parametersThatAreArraysOrObjects() {
    var query =
        new SqlQuerySpec(
            "SELECT VALUE c.n FROM c WHERE ARRAY_CONTAINS(@list, c.n) OR c.at = @at ORDER BY c.n",
            new SqlParameter("@list", List.of(3, 1)),
            new SqlParameter("@at", Map.of("n", 20)));
    assertEquals(
        List.of(1, 3, 20), rows(NUMBERS, query, new CosmosQueryRequestOptions(), Integer.class));
  }

  @Test
  void aContinuationWorksOnAnotherNode() {
    List<Integer> seen = new ArrayList<>();
    String token = null;
    do {
      var target = seen.size() % 2 == 0 ? NUMBERS : through(OTHER, NUMBERS);
      var page =
          target
              .queryItems(
                  "SELECT * FROM c ORDER BY c.n", new CosmosQueryRequestOptions(), JsonNode.class)
              .streamByPage(token, 7)
              .iterator()
              .next();
      assertTrue(page.getResults().size() <= 7);
      page.getResults().forEach(item -> seen.add(item.get("n").asInt()));
      token = page.getContinuationToken();
    } while (token != null);
    assertEquals(range(25), seen);
  }

  @Test
  void theFeedRangeOfAKeyHoldsOnlyThatKey() {
    var options =
        new CosmosQueryRequestOptions()
            .setFeedRange(FeedRange.forLogicalPartition(new PartitionKey("k1")));
    assertEquals(
        List.of(5),
        rows(NUMBERS, new SqlQuerySpec("SELECT VALUE COUNT(1) FROM c"), options, Integer.class));
  }

  @Test
  void metricsShowTheDocumentsRead() {
    var options =
        new CosmosQueryRequestOptions()
            .setPartitionKey(new PartitionKey("k1"))
            .setIndexMetricsEnabled(true);
    var page =
        NUMBERS
            .queryItems("SELECT * FROM c", options, JsonNode.class)
            .iterableByPage()
            .iterator()
            .next();
    String diagnostics = page.getCosmosDiagnostics().toString();
    assertTrue(diagnostics.contains("\"retrievedDocumentCount\":5"), diagnostics);
  }

  @Test
  void aSyntaxErrorSaysWhereItIs() {
    fails(400, "line 1, column 10", () -> rows(NUMBERS, "SELECT * FORM c", JsonNode.class));
  }
}
