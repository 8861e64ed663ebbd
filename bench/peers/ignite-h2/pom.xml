<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>grid.bench</groupId>
    <artifactId>peers</artifactId>
    <version>0</version>
  </parent>
  <artifactId>ignite-h2</artifactId>
  <description>The Ignite driver with the H2 engine in place of Calcite.</description>

  <dependencies>
    <dependency>
      <groupId>grid.bench</groupId>
      <artifactId>driver</artifactId>
      <version>0</version>
    </dependency>
    <dependency>
      <groupId>org.apache.ignite</groupId>
      <artifactId>ignite-core</artifactId>
      <version>${ignite-h2.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.ignite</groupId>
      <artifactId>ignite-indexing</artifactId>
      <version>${ignite-h2.version}</version>
    </dependency>
  </dependencies>

  <build>
    <sourceDirectory>../ignite/src</sourceDirectory>
  </build>
</project>
