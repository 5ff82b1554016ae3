package dev.weft.kit.store;

import static dev.weft.kit.store.Table.Type.BIGINT;
import static dev.weft.kit.store.Table.Type.TEXT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.weft.kit.ServiceKit;
import dev.weft.kit.error.ApiException;
import dev.weft.testkit.TestDatabase;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class LeaseTest {
  private static final Table THINGS = Table.named("things").key("shelf", BIGINT).key("name", TEXT);
  private static final String END_SESSIONS =
      "select pg_terminate_backend(pid, 5000) from pg_stat_activity"
          + " where datname = current_database() and pid <> pg_backend_pid()";

  private final String url = TestDatabase.create();
  @AutoClose private final Database database = Database.open(url, "sample");
  @AutoClose private final Lease standby = new Lease(database, "sample");

  private static ConditionFactory soon() {
    return await().atMost(Duration.ofMinutes(1)).pollInterval(Duration.ofMillis(10));
  }

  private List<String> things() {
    return TestDatabase.query(url, "select name from sample.things order by 1");
  }

  private static String value(Connection connection, String sql) throws SQLException {
    try (var statement = connection.createStatement();
        var row = statement.executeQuery(sql)) {
      row.next();
      return row.getString(1);
    }
  }

  @Test
  void passesOnAtOnceWhenItsHolderGoesAndNotBefore() {
    long first;
    try (var holder = new Lease(database, "sample")) {
      assertThat(holder.tryTake()).isTrue();
      first = holder.term();
      holder.hearOf(first + 1);

      for (int i = 0; i < 20; i++) {
        assertThat(standby.tryTake()).isFalse();
      }
      assertThat(holder.isDenied()).as("a rumour against PostgreSQL's word").isFalse();
      assertThat(standby.obstacle()).contains("process " + ProcessHandle.current().pid());
    }
    TestDatabase.query(url, "update sample.lease set expire_time = 'infinity'");

    soon().until(standby::tryTake);
    assertThat(standby.term()).isGreaterThan(first);
  }

  @Test
  void passesFromAHolderThatNobodyReachesToAStandbyThatHasCallers() {
    try (var holder = new Lease(database, "sample")) {
      holder.takeOrFail();
      soon()
          .until(
              () -> TestDatabase.query(url, "select 1 from sample.lease where called").isEmpty());
      for (int i = 0; i < 60; i++) {
        assertThat(standby.tryTake()).as("with no callers either").isFalse();
      }

      holder.hearOf(0);
      soon()
          .until(
              () -> !TestDatabase.query(url, "select 1 from sample.lease where called").isEmpty());
      for (int i = 0; i < 60; i++) {
        holder.hearOf(0);
        standby.hearOf(0);
        assertThat(standby.tryTake()).as("while both have callers").isFalse();
      }

      soon()
          .until(
              () -> {
                standby.hearOf(0);
                return standby.tryTake();
              });
      soon().until(holder::isDenied);
      assertThat(holder.isConfirmed()).isFalse();
    }
  }

  @Test
  void aHolderThatStopsInsideATransactionNeitherBlocksTheTakeoverNorCommits() throws Exception {
    try (Connection paused = database.connect();
        var statement = paused.createStatement()) {
      String term = value(paused, "select take_lease(0, false, 1, '-1s')");
      statement.execute("begin; select check_term(" + term + ")");
      statement.execute("insert into things values (1, 'late')");
      statement.execute("update lease set holder = 'it has the row locked too'");

      soon().until(standby::tryTake);

      assertThatThrownBy(() -> statement.execute("commit")).isInstanceOf(SQLException.class);
    }
    assertThat(things()).isEmpty();
  }

  @Test
  void aWriteThatOutlivesItsProcessEndsBeforeTheNextTermBegins() throws Exception {
    try (Connection journal = database.connect();
        var statement = journal.createStatement()) {
      try (Connection killed = database.connect()) {
        String term = value(killed, "select take_lease(0, false, 1, '1h')");
        statement.execute("begin; select check_term(" + term + ")");
        statement.execute("insert into things values (1, 'last')");
        value(killed, "select pg_advisory_unlock_all()");
      }
      assertThat(standby.tryTake()).isFalse();

      statement.execute("commit");

      assertThat(standby.tryTake()).isTrue();
      assertThat(things()).containsExactly("last");
    }
  }

  @Test
  void aDeposedKitWritesNothing() {
    try (var kit = new ServiceKit("sample", url)) {
      kit.claimSchema();
      kit.journal().append(List.of(THINGS.put(1L, "kept"))).await();

      TestDatabase.query(url, "update sample.lease set term = term + 1");

      assertThatThrownBy(kit.journal().append(List.of(THINGS.put(1L, "late")))::await)
          .isInstanceOfSatisfying(
              ApiException.class, e -> assertThat(e.reason()).isEqualTo("OUTCOME_UNKNOWN"));
      assertThatThrownBy(() -> kit.database().execute("delete from things"))
          .hasMessageContaining("is over");
      soon().until(kit.lease()::isDenied);
    }
    assertThat(things()).containsExactly("kept");
  }

  @Test
  void aHolderOutlastsItsSessionsAndItsExpiryEvenBesideAStandby() {
    try (var kit = new ServiceKit("sample", url)) {
      kit.claimSchema();
      assertThat(standby.tryTake()).isFalse();

      TestDatabase.query(url, END_SESSIONS);
      TestDatabase.query(url, "update sample.lease set expire_time = now() - interval '8 hours'");

      assertThat(standby.tryTake()).isFalse();
      assertThat(standby.tryTake()).isFalse();
      Commit later = kit.journal().append(List.of(THINGS.put(1L, "later")));
      soon().ignoreExceptions().untilAsserted(later::await);
      soon()
          .until(
              () -> TestDatabase.query(url, "select expire_time > now() from sample.lease"),
              List.of("t")::equals);
      for (int i = 0; i < 50; i++) {
        assertThat(standby.tryTake()).isFalse();
      }
      assertThat(kit.lease().isDenied()).isFalse();
    }
  }

  @Test
  void aStandbyRefusesASchemaThatALaterVersionHasMigratedSinceItStarted() {
    TestDatabase.query(
        url,
        "update sample.flyway_schema_history set script = 'V99__later.sql' where version = '2'");

    assertThatThrownBy(standby::tryTake).hasMessageContaining("newer Weft");
  }

  @Test
  void termsRiseAcrossARestoredDatabase() {
    long before;
    try (var holder = new Lease(database, "sample")) {
      holder.takeOrFail();
      before = holder.term();
    }
    TestDatabase.query(url, "update sample.lease set term = 0");

    standby.takeOrFail();

    assertThat(standby.term()).isGreaterThan(before);
  }
}
