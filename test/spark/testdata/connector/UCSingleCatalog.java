package io.unitycatalog.spark;

import org.apache.spark.sql.connector.catalog.CatalogPlugin;
import org.apache.spark.sql.delta.catalog.DeltaCatalog;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/**
 * Stands in for the Unity Catalog connector. Like it, this leaves the loading of a table to Delta
 * Lake's own client of the catalog, which wakes for a delegate from this package. It cannot list.
 */
public class UCSingleCatalog extends DeltaCatalog {
  @Override
  public void initialize(String name, CaseInsensitiveStringMap options) {
    setDelegateCatalog(new Named(name));
    super.initialize(name, options);
  }

  private record Named(String name) implements CatalogPlugin {
    @Override
    public void initialize(String name, CaseInsensitiveStringMap options) {}
  }
}
