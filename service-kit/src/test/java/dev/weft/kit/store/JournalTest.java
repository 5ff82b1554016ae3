package dev.weft.kit.store;

import static dev.weft.kit.store.Table.Type.BIGINT;
import static dev.weft.kit.store.Table.Type.BOOLEAN;
import static dev.weft.kit.store.Table.Type.BYTEA;
import static dev.weft.kit.store.Table.Type.INT;
import static dev.weft.kit.store.Table.Type.TEXT;
import static dev.weft.kit.store.Table.Type.TIMESTAMP;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.weft.kit.ServiceKit;
import dev.weft.kit.error.ApiException;
import dev.weft.postgres.EmbeddedPostgres;
import dev.weft.testkit.TestDatabase;
import java.nio.file.Path;
import java.sql.DriverManager;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class JournalTest {
  private static final Table THINGS =
      Table.named("things")
          .key("shelf", BIGINT)
          .key("name", TEXT)
          .column("count", INT)
          .column("flag", BOOLEAN)
          .column("bytes", BYTEA)
          .column("time", TIMESTAMP);
  private static final String ALL = "select shelf, name, count from sample.things order by 1, 2";

  private static Row thing(long shelf, String name, int count) {
    return THINGS.put(shelf, name, count, null, null, null);
  }

  @Test
  void keepsEveryTypeAndUsersTextAsItIs() {
    String name = "'); drop table things; -- \"é\" {a,b} \\ NULL";
    Instant time = Instant.parse("2027-01-02T03:04:05.678Z");
    try (var kit = new ServiceKit("sample", TestDatabase.create())) {
      kit.journal()
          .append(List.of(THINGS.put(-1L, name + "\0", 7, true, new byte[] {0, -1}, time)))
          .await();

      List<Object> row = new ArrayList<>();
      kit.database()
          .query(
              "select * from things",
              r ->
                  row.addAll(
                      List.of(
                          r.getLong(1),
                          r.getString(2),
                          r.getInt(3),
                          r.getBoolean(4),
                          r.getBytes(5),
                          r.getObject(6, OffsetDateTime.class).toInstant())));
      assertThat(row).containsExactly(-1L, name + "\uFFFD", 7, true, new byte[] {0, -1}, time);
    }
  }

  @Test
  void refusesARowThatPostgresWouldRefuse() {
    assertThatThrownBy(() -> THINGS.put(1, "a", 1, null, null, null))
        .hasMessage("things.shelf = 1");
    assertThatThrownBy(() -> THINGS.put(1L, null, 1, null, null, null))
        .hasMessage("things.name = null");
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3})
  void anyBatchingLeavesWhatApplyingEachRowInOrderWould(long seed) {
    var random = new Random(seed);
    String url = TestDatabase.create();
    Map<String, Integer> model = new TreeMap<>();
    try (var kit = new ServiceKit("sample", url)) {
      for (int round = 0; round < 10; round++) {
        for (int i = random.nextInt(2_000); i > 0; i--) {
          long shelf = random.nextInt(4);
          String name = "n" + random.nextInt(8);
          int choice = random.nextInt(10);
          if (choice == 0) {
            kit.journal().append(List.of(THINGS.delete(shelf)));
            model.keySet().removeIf(key -> key.startsWith(shelf + "|"));
          } else if (choice < 3) {
            kit.journal().append(List.of(THINGS.delete(shelf, name)));
            model.remove(shelf + "|" + name);
          } else {
            Row row = thing(shelf, name, i);
            boolean isNew = model.put(shelf + "|" + name, i) == null;
            kit.journal().append(List.of(isNew && choice < 8 ? row.asNew() : row));
          }
        }
        kit.journal().append(List.of()).await();
        assertThat(TestDatabase.query(url, ALL))
            .isEqualTo(
                model.entrySet().stream().map(e -> e.getKey() + "|" + e.getValue()).toList());
      }
      assertThat(kit.meters().counter("weft.journal.failures").count()).isZero();
    }
  }

  @Test
  void changesThatQueueBehindOneCommitShareTheNext() throws Exception {
    String url = TestDatabase.create();
    try (var kit = new ServiceKit("sample", url);
        var blocker = DriverManager.getConnection(url);
        var statement = blocker.createStatement()) {
      statement.execute("begin; lock table sample.things");
      var durable = new AtomicBoolean();
      kit.journal().append(List.of(thing(0, "first", 0))).whenDurable(() -> durable.set(true));
      await()
          .until(
              () -> !TestDatabase.query(url, "select from pg_locks where not granted").isEmpty());
      for (int i = 0; i < 500; i++) {
        kit.journal().append(List.of(thing(1, "n" + i, i)));
      }
      assertThat(durable).isFalse();

      statement.execute("commit");
      kit.journal().append(List.of()).await();

      assertThat(durable).isTrue();
      assertThat(
              TestDatabase.query(
                  url, "select count(*), count(distinct xmin::text) from sample.things"))
          .containsExactly("501|2");
    }
  }

  @Test
  void anOutageRefusesNewChangesAndLosesNoAppliedOne(@TempDir Path folder) throws Exception {
    try (var server = EmbeddedPostgres.start(folder);
        var kit = new ServiceKit("sample", server.jdbcUrl())) {
      Journal journal = kit.journal();
      journal.admit();

      server.stop();
      await()
          .untilAsserted(() -> assertThatThrownBy(journal::admit).hasMessageContaining("nothing"));
      Commit applied = journal.append(List.of(thing(1, "applied", 1)));
      assertThatThrownBy(applied::await)
          .isInstanceOfSatisfying(
              ApiException.class, e -> assertThat(e.reason()).isEqualTo("OUTCOME_UNKNOWN"));

      server.resume();
      await().ignoreExceptions().untilAsserted(applied::await);
      journal.admit();
      assertThat(TestDatabase.query(server.jdbcUrl(), ALL)).containsExactly("1|applied|1");
    }
  }

  @Test
  void aBatchThatTimedOutNeverOverwritesALaterOne() throws Exception {
    String url = TestDatabase.create();
    Database.open(url, "sample").close();
    TestDatabase.query(
        url,
        """
        create sequence sample.attempts;
        create function sample.stall() returns trigger language plpgsql as $$ begin
          if nextval('sample.attempts') = 1 then perform pg_advisory_xact_lock(1); end if;
          return null;
        end $$;
        create trigger first_attempt before insert on sample.things execute function sample.stall()
        """);
    try (var kit = new ServiceKit("sample", url + "&socketTimeout=3");
        var blocker = DriverManager.getConnection(url);
        var statement = blocker.createStatement()) {
      statement.execute("select pg_advisory_lock(1)");
      Commit stalled = kit.journal().append(List.of(thing(1, "a", 1)));
      await().atMost(Duration.ofMinutes(1)).ignoreExceptions().untilAsserted(stalled::await);
      kit.journal().append(List.of(thing(1, "a", 2))).await();

      // Whoever waits for the lock has its turn between these two.
      statement.execute("select pg_advisory_unlock(1); select pg_advisory_lock(1)");

      assertThat(TestDatabase.query(url, ALL)).containsExactly("1|a|2");
    }
  }

  @Test
  void aRepeatedBatchTakesNewRowsThatAreAlreadyThere() throws Exception {
    String url = TestDatabase.create();
    try (var database = Database.open(url, "sample");
        var connection = database.connect()) {
      var batch = new Batch();
      batch.add((Write) thing(1, "new", 1).asNew());
      batch.add((Write) thing(1, "put", 2));

      batch.commit(connection, database.begin());
      batch.commit(connection, database.begin());
    }
    assertThat(TestDatabase.query(url, ALL)).containsExactly("1|new|1", "1|put|2");
  }

  @Test
  void closingCommitsWhatIsQueued() {
    String url = TestDatabase.create();
    try (var kit = new ServiceKit("sample", url)) {
      for (int i = 0; i < 10_000; i++) {
        kit.journal().append(List.of(thing(1, "n" + i, i)));
      }
    }
    assertThat(TestDatabase.query(url, ALL)).hasSize(10_000);
  }
}
