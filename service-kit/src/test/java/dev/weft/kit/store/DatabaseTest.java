package dev.weft.kit.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weft.kit.ServiceKit;
import dev.weft.testkit.TestDatabase;
import org.junit.jupiter.api.Test;

class DatabaseTest {
  private final String url = TestDatabase.create();

  @Test
  void refusesASchemaFromALaterVersion() {
    Database.open(url, "sample").close();
    TestDatabase.query(
        url,
        "insert into sample.flyway_schema_history values"
            + " (99, '99', 'later', 'SQL', 'V99__later.sql', 0, 'weft', now(), 0, true)");

    assertThatThrownBy(() -> Database.open(url, "sample"))
        .hasMessageContainingAll("newer Weft", "V99__later.sql");
    assertThatThrownBy(() -> Database.open(url, "other")).hasMessageContaining("schema sample");
    assertThat(TestDatabase.query(url, "select from pg_namespace where nspname = 'other'"))
        .isEmpty();
  }

  @Test
  void migratesNothingUnderAnEarlierVersionThatIsActive() {
    try (var earlier = new ServiceKit("sample", url)) {
      earlier.claimSchema();
      TestDatabase.query(
          url,
          "delete from sample.flyway_schema_history where installed_rank ="
              + " (select max(installed_rank) from sample.flyway_schema_history)");

      assertThatThrownBy(() -> Database.open(url, "sample"))
          .hasMessageContainingAll("older Weft's sample service", "Stop every older instance");
    }
  }

  @Test
  void refusesADatabaseThatCannotHoldEveryText() {
    TestDatabase.query(url, "create database latin encoding LATIN1 locale 'C' template template0");

    assertThatThrownBy(() -> Database.open(url.replaceFirst("/\\w+\\?", "/latin?"), "sample"))
        .hasMessageContainingAll("LATIN1", "UTF8");
  }

  @Test
  void identityLastsAndDiffersBetweenDatabases() {
    try (var first = Database.open(url, "sample");
        var again = Database.open(url, "sample");
        var other = Database.open(TestDatabase.create(), "sample")) {
      assertThat(first.identity()).isEqualTo(again.identity()).isNotEqualTo(other.identity());
    }
  }

  @Test
  void oneInstanceAtATimeClaimsASchema() {
    try (var second = new ServiceKit("sample", url)) {
      try (var first = new ServiceKit("sample", url)) {
        first.claimSchema();
        assertThatThrownBy(second::claimSchema).hasMessageContaining("another sample service");
      }
      second.claimSchema();
    }
  }
}
