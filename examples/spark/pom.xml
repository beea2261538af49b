<?xml version="1.0" encoding="UTF-8"?>
<!-- The jars that run.py adds to Spark's own. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>example</groupId>
  <artifactId>spark-jars</artifactId>
  <version>1</version>
  <packaging>pom</packaging>

  <dependencies>
    <dependency>
      <groupId>io.delta</groupId>
      <artifactId>delta-spark_4.2_2.13</artifactId>
      <version>4.4.1</version>
    </dependency>
    <dependency>
      <groupId>org.apache.hadoop</groupId>
      <artifactId>hadoop-aws</artifactId>
      <version>3.5.0</version>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>3.8.1</version>
        <configuration>
          <!-- Spark has all their other dependencies. -->
          <includeGroupIds>io.delta,io.unitycatalog,org.apache.hadoop,software.amazon</includeGroupIds>
          <excludeArtifactIds>hadoop-client-api,hadoop-client-runtime</excludeArtifactIds>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
