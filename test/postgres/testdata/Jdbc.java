import java.math.BigDecimal;
import java.sql.*;
import java.util.*;

/**
 * Reads a node with PostgreSQL's JDBC driver, in the zone America/New_York. libpq's variables name
 * the node.
 */
public class Jdbc {
  static void expect(Object got, Object want) {
    if (!want.equals(got)) throw new AssertionError("got " + got + ", want " + want);
  }

  static String read(ResultSet rows, String... columns) throws SQLException {
    var lines = new StringJoiner("; ");
    while (rows.next()) {
      var cells = new StringJoiner("|");
      for (String column : columns) cells.add(rows.getString(column));
      lines.add(cells.toString());
    }
    return lines.toString();
  }

  static void checkMetaData(DatabaseMetaData meta) throws SQLException {
    expect(read(meta.getCatalogs(), "TABLE_CAT"), "freshet");
    expect(
        read(meta.getSchemas(), "TABLE_SCHEM"), "hr; information_schema; pg_catalog; public; shop");
    expect(
        read(
            meta.getTables(null, null, "%", new String[] {"TABLE", "VIEW"}),
            "TABLE_SCHEM",
            "TABLE_NAME",
            "TABLE_TYPE"),
        "hr|people|TABLE; shop|orders|TABLE; shop|paid|VIEW");
    expect(
        read(meta.getColumns(null, "shop", "orders", "%"), "TYPE_NAME"),
        "text; int8; float8; bool; timestamptz; date; json; json; timestamptz");
    expect(
        read(meta.getColumns(null, "shop", "orders", "\\_%"), "COLUMN_NAME", "ORDINAL_POSITION"),
        "_ts|9");
    expect(
        read(
            meta.getColumns("freshet", "shop", "paid", "price"),
            "DATA_TYPE",
            "COLUMN_SIZE",
            "DECIMAL_DIGITS"),
        Types.NUMERIC + "|10|2");
    expect(read(meta.getPrimaryKeys(null, "shop", "orders"), "COLUMN_NAME"), "");
    expect(read(meta.getImportedKeys(null, "shop", "orders"), "FK_NAME"), "");
    expect(read(meta.getIndexInfo(null, "shop", "orders", false, true), "INDEX_NAME"), "");
    expect(read(meta.getFunctions(null, "shop", "%"), "FUNCTION_NAME"), "");
    expect(read(meta.getProcedures(null, "shop", "%"), "PROCEDURE_NAME"), "");
    expect(read(meta.getUDTs(null, "shop", "%", null), "TYPE_NAME"), "");
    expect(
        read(meta.getTablePrivileges(null, "shop", "orders"), "PRIVILEGE").contains("SELECT"),
        true);
    expect(read(meta.getTypeInfo(), "TYPE_NAME").contains("timestamptz"), true);
    expect(meta.getSQLKeywords().contains("ilike"), true);
    expect(meta.getMaxColumnNameLength(), 63);
    expect(meta.getDefaultTransactionIsolation(), Connection.TRANSACTION_READ_COMMITTED);
  }

  static void checkQueries(Connection connection) throws SQLException {
    var statement =
        connection.prepareStatement(
            "SELECT placed, placed::date AS day, qty * ? AS total, address FROM orders WHERE id = ?"
                + " AND placed < ?");
    for (int i = 0;
        i < 8;
        i++) { // the driver turns to a named statement and binary formats after five
      statement.setBigDecimal(1, new BigDecimal("0.123456789012345678"));
      statement.setString(2, "a");
      statement.setTimestamp(3, Timestamp.valueOf("2024-01-31 18:31:00"));
      var rows = statement.executeQuery();
      expect(rows.next(), true);
      expect(rows.getTimestamp("placed").toInstant().toString(), "2024-01-31T23:30:05.250Z");
      expect(rows.getDate("day").toString(), "2024-01-31");
      expect(rows.getBigDecimal("total"), new BigDecimal("0.370370367037037034"));
      expect(rows.getMetaData().getColumnTypeName(4), "json");
    }
    connection.setSchema("shop");
    expect(connection.getSchema(), "shop");
    expect(connection.isValid(30), true);

    connection.setAutoCommit(false);
    connection.setReadOnly(true);
    var streamed = connection.createStatement();
    streamed.setFetchSize(1000);
    var rows = streamed.executeQuery("SELECT * FROM range(1000000000000)");
    for (long i = 0; i < 5000; i++) expect(rows.next() && rows.getLong(1) == i, true);
    connection.commit();

    streamed.setQueryTimeout(1);
    String state = "";
    try {
      streamed.executeQuery("SELECT sum(hash(i)) FROM range(1000000000000) r(i)");
    } catch (SQLException e) {
      state = e.getSQLState();
    }
    expect(state, "57014");
  }

  public static void main(String[] args) throws SQLException {
    var url =
        "jdbc:postgresql://" + System.getenv("PGHOST") + ":" + System.getenv("PGPORT") + "/freshet";
    try (var connection =
        DriverManager.getConnection(url, "freshet", System.getenv("PGPASSWORD"))) {
      checkMetaData(connection.getMetaData());
      checkQueries(connection);
    }
  }
}
