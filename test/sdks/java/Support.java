import static org.junit.jupiter.api.Assertions.*;

import com.azure.cosmos.*;
import com.azure.cosmos.models.*;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.*;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.function.Executable;

/** What the tests of the Java SDK share. */
@Timeout(90)
abstract class Support {
  static {
    // Before the SDK loads, or else it asks for Azure's instance metadata.
    System.setProperty("COSMOS.DISABLE_IMDS_ACCESS", "true");
  }

  static final ObjectMapper MAPPER =
      new ObjectMapper().enable(JsonParser.Feature.ALLOW_SINGLE_QUOTES);
  static final CosmosClient CLIENT = builder("COSMOS_ENDPOINT").buildClient();
  static final CosmosClient OTHER = builder("COSMOS_OTHER_ENDPOINT").buildClient();
  static final CosmosDatabase DATABASE =
      CLIENT.getDatabase(CLIENT.createDatabaseIfNotExists("java").getProperties().getId());
  static final PartitionKey K = new PartitionKey("k");

  static CosmosClientBuilder builder(String endpointVariable) {
    return new CosmosClientBuilder()
        .endpoint(System.getenv(endpointVariable))
        .key(System.getenv("COSMOS_KEY"))
        .gatewayMode()
        .contentResponseOnWriteEnabled(true);
  }

  static JsonNode json(String format, Object... args) {
    try {
      return MAPPER.readTree(format.formatted(args));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static CosmosContainerProperties definition(String keyPath) {
    return new CosmosContainerProperties(UUID.randomUUID().toString(), keyPath);
  }

  static CosmosContainer create(CosmosContainerProperties definition) {
    DATABASE.createContainer(definition);
    return DATABASE.getContainer(definition.getId());
  }

  static CosmosContainer newContainer() {
    return create(definition("/pk"));
  }

  /** Makes a container with the items n = 0 to 24, under five keys. */
  static CosmosContainer numbers() {
    CosmosContainer container = newContainer();
    for (int n : range(25)) {
      container.createItem(json("{'id':'i%d','pk':'k%d','n':%1$d,'at':{'n':%1$d}}", n, n % 5));
    }
    return container;
  }

  static List<Integer> range(int count) {
    return IntStream.range(0, count).boxed().toList();
  }

  static CosmosContainer through(CosmosClient client, CosmosContainer container) {
    return client.getDatabase(DATABASE.getId()).getContainer(container.getId());
  }

  /** Reads a query in pages of three. */
  static <T> List<T> rows(
      CosmosContainer container,
      SqlQuerySpec query,
      CosmosQueryRequestOptions options,
      Class<T> type) {
    List<T> rows = new ArrayList<>();
    container
        .queryItems(query, options, type)
        .iterableByPage(3)
        .forEach(page -> rows.addAll(page.getResults()));
    return rows;
  }

  static <T> List<T> rows(CosmosContainer container, String query, Class<T> type) {
    return rows(container, new SqlQuerySpec(query), new CosmosQueryRequestOptions(), type);
  }

  static List<Integer> numbersUnder(CosmosContainer container, PartitionKey key) {
    var query = new SqlQuerySpec("SELECT VALUE c.n FROM c ORDER BY c.n");
    return rows(
        container, query, new CosmosQueryRequestOptions().setPartitionKey(key), Integer.class);
  }

  static List<String> ids(CosmosContainer container) {
    return rows(container, "SELECT VALUE c.id FROM c ORDER BY c.id", String.class);
  }

  static void fails(int status, String message, Executable call) {
    CosmosException failure = assertThrows(CosmosException.class, call);
    assertEquals(status, failure.getStatusCode(), failure::getMessage);
    assertTrue(failure.getMessage().contains(message), failure::getMessage);
  }

  /** The test's timeout ends the wait. */
  static void eventually(BooleanSupplier condition) throws InterruptedException {
    while (!condition.getAsBoolean()) {
      Thread.sleep(100);
    }
  }
}
