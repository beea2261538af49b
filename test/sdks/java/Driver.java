import com.azure.cosmos.*;
import com.azure.cosmos.models.*;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.*;
import java.nio.charset.StandardCharsets;
import java.util.*;

/** The benchmark's driver of the Java SDK: see ../doc.go. */
final class Driver {
  public static void main(String[] args) throws IOException {
    // Before the SDK loads, or else it asks for Azure's instance metadata.
    System.setProperty("COSMOS.DISABLE_IMDS_ACCESS", "true");
    var builder =
        new CosmosClientBuilder()
            .endpoint(System.getenv("COSMOS_ENDPOINT"))
            .key(System.getenv("COSMOS_KEY"))
            .gatewayMode()
            .contentResponseOnWriteEnabled(true);
    try (CosmosClient client = builder.buildClient()) {
      CosmosDatabase database = client.getDatabase(System.getenv("COSMOS_DATABASE"));
      CosmosContainer container = database.getContainer(System.getenv("COSMOS_CONTAINER"));
      var mapper = new ObjectMapper();
      var lines = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
      for (String line; (line = lines.readLine()) != null; ) {
        JsonNode request = mapper.readTree(line);
        long start = System.nanoTime();
        List<JsonNode> documents = perform(container, request);
        var answer = Map.of("nanoseconds", System.nanoTime() - start, "documents", documents);
        System.out.writeBytes(mapper.writeValueAsBytes(answer));
        System.out.println();
      }
    }
  }

  static List<JsonNode> perform(CosmosContainer container, JsonNode request) {
    String id = request.path("id").asText();
    return switch (request.get("operation").asText()) {
      case "read" ->
          List.of(container.readItem(id, new PartitionKey(id), JsonNode.class).getItem());
      case "upsert" -> List.of(container.upsertItem(request.get("document")).getItem());
      default -> {
        List<JsonNode> rows = new ArrayList<>();
        container
            .queryItems(request.get("query").asText(), null, JsonNode.class)
            .iterableByPage(request.get("pageSize").asInt())
            .forEach(page -> rows.addAll(page.getResults()));
        yield rows;
      }
    };
  }
}
