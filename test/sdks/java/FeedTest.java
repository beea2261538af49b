import static org.junit.jupiter.api.Assertions.*;

import com.azure.cosmos.*;
import com.azure.cosmos.models.*;
import com.fasterxml.jackson.databind.JsonNode;
import java.net.URI;
import java.net.http.*;
import java.time.Duration;
import java.time.Instant;
import java.util.*;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;

class FeedTest extends Support {
  private static final CosmosAsyncDatabase ASYNC =
      builder("COSMOS_ENDPOINT").buildAsyncClient().getDatabase(DATABASE.getId());

  private record Drained(List<JsonNode> changes, CosmosChangeFeedRequestOptions next) {
    List<String> at(String pointer) {
      return changes.stream().map(change -> change.at(pointer).asText()).toList();
    }
  }

  private static Drained drain(CosmosContainer container, CosmosChangeFeedRequestOptions start) {
    List<JsonNode> changes = new ArrayList<>();
    String token = null;
    for (var page :
        container.queryChangeFeed(start.setMaxItemCount(4), JsonNode.class).iterableByPage()) {
      changes.addAll(page.getResults());
      token = page.getContinuationToken();
    }
    return new Drained(
        changes, CosmosChangeFeedRequestOptions.createForProcessingFromContinuation(token));
  }

  @Test
  void theLatestVersionOfEachItem() {
    var container = numbers();
    container.upsertItem(json("{'id':'i1','pk':'k1','_lsn':1}")); // as if copied from a feed
    container.deleteItem("i6", new PartitionKey("k1"), new CosmosItemRequestOptions());
    var key = FeedRange.forLogicalPartition(new PartitionKey("k1"));
    assertEquals(
        List.of("i11", "i16", "i21", "i1"),
        drain(container, CosmosChangeFeedRequestOptions.createForProcessingFromBeginning(key))
            .at("/id"));
    var hourAgo =
        CosmosChangeFeedRequestOptions.createForProcessingFromPointInTime(
            Instant.now().minusSeconds(3600), container.getFeedRanges().get(0));
    assertEquals(24, drain(container, hourAgo).changes().size());
  }

  @Test
  void allVersionsAndDeletesAcrossARestartAndOnAnotherNode() throws Exception {
    var container = newContainer();
    var start =
        drain(
            container,
            CosmosChangeFeedRequestOptions.createForProcessingFromNow(FeedRange.forFullRange())
                .allVersionsAndDeletes());
    container.createItem(json("{'id':'a','pk':'k','n':1}"));
    container.upsertItem(json("{'id':'a','pk':'k','n':2}"));
    var restart =
        HttpRequest.newBuilder(URI.create(System.getenv("COSMOS_RESTART_URL")))
            .POST(HttpRequest.BodyPublishers.noBody());
    assertEquals(
        200,
        HttpClient.newHttpClient()
            .send(restart.build(), HttpResponse.BodyHandlers.discarding())
            .statusCode());
    container.deleteItem("a", K, new CosmosItemRequestOptions());
    var drained = drain(through(OTHER, container), start.next());
    assertEquals(List.of("create", "replace", "delete"), drained.at("/metadata/operationType"));
    assertEquals(List.of("1", "2", ""), drained.at("/current/n"));
  }

  private static ChangeFeedProcessor processor(
      CosmosContainer feed,
      boolean fromBeginning,
      UnaryOperator<ChangeFeedProcessorBuilder> handler) {
    var options =
        new ChangeFeedProcessorOptions()
            .setStartFromBeginning(fromBeginning)
            .setFeedPollDelay(Duration.ofMillis(100))
            .setMaxItemCount(10);
    return handler
        .apply(new ChangeFeedProcessorBuilder())
        .hostName("worker")
        .options(options)
        .feedContainer(ASYNC.getContainer(feed.getId()))
        .leaseContainer(ASYNC.getContainer(create(definition("/id")).getId()))
        .buildChangeFeedProcessor();
  }

  private static int lag(ChangeFeedProcessor processor) {
    return processor.getCurrentState().block().get(0).getEstimatedLag();
  }

  /**
   * Checks that a processor gets each change once and in order, and that its lag counts those it
   * has not finished.
   */
  private static void follow(
      BiFunction<ChangeFeedProcessorBuilder, Consumer<JsonNode>, ChangeFeedProcessorBuilder> handle)
      throws InterruptedException {
    var container = numbers();
    List<Integer> seen = new CopyOnWriteArrayList<>();
    var allowed = new Semaphore(25);
    var processor =
        processor(
            container,
            true,
            builder ->
                handle.apply(
                    builder,
                    item -> {
                      allowed.acquireUninterruptibly();
                      seen.add(item.get("n").asInt());
                    }));
    processor.start().block();
    try {
      eventually(() -> seen.size() >= 25 && lag(processor) == 0);
      for (int n = 25; n < 30; n++) {
        container.createItem(json("{'id':'i%d','pk':'k','n':%1$d}", n));
      }
      assertEquals(5, lag(processor));
      allowed.release(5);
      eventually(() -> lag(processor) == 0);
      assertEquals(range(30), seen);
    } finally {
      processor.stop().block();
    }
  }

  @Test
  void theProcessorWithLeasesByRangeId() throws InterruptedException {
    follow((builder, each) -> builder.handleChanges(items -> items.forEach(each)));
  }

  @Test
  void theProcessorWithLeasesByFeedRange() throws InterruptedException {
    follow(
        (builder, each) ->
            builder.handleLatestVersionChanges(
                items -> items.forEach(item -> each.accept(item.getCurrent()))));
  }

  @Test
  void theProcessorOfAllVersionsAndDeletes() throws InterruptedException {
    var container = newContainer();
    List<ChangeFeedOperationType> seen = new CopyOnWriteArrayList<>();
    var processor =
        processor(
            container,
            false,
            builder ->
                builder.handleAllVersionsAndDeletesChanges(
                    items ->
                        items.forEach(
                            item -> seen.add(item.getChangeFeedMetaData().getOperationType()))));
    processor.start().block();
    try {
      // It starts from now, at a moment of its own.
      eventually(
          () ->
              container.upsertItem(json("{'id':'a','pk':'k'}")) != null
                  && seen.contains(ChangeFeedOperationType.REPLACE));
      container.deleteItem("a", K, new CosmosItemRequestOptions());
      eventually(() -> seen.contains(ChangeFeedOperationType.DELETE) && lag(processor) == 0);
    } finally {
      processor.stop().block();
    }
  }
}
