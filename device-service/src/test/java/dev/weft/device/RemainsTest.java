package dev.weft.device;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.weft.api.internal.v1.WorkerEntry;
import dev.weft.device.worker.Remains;
import dev.weft.kit.ServiceKit;
import dev.weft.testkit.TestDatabase;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class RemainsTest {
  @Test
  void onlyTheRowsOfDeletedWorkersGo() {
    try (var kit = new ServiceKit("device", TestDatabase.create())) {
      kit.database()
          .execute(
              """
              insert into adapters select uid, 'a', worker, 0, 0, 0, 0 from (values
                (1, 'self'), (2, 'listed'), (3, 'gone'), (4, 'rejoined'), (5, 'rejoined'), (6, 'new'))
                as some_of (uid, worker);
              insert into events select source, 1, now(), 'T', '', '', '{}'
                from (select worker from adapters union select 'emptied') as all_of (source)""");

      Remains.purge(kit, "self", List.of(WorkerEntry.newBuilder().setName("listed").build()), 5);

      await()
          .atMost(Duration.ofSeconds(30))
          .untilAsserted(
              () -> {
                assertThat(column(kit, "select adapter_uid from adapters"))
                    .containsExactlyInAnyOrder("1", "2", "5", "6");
                assertThat(column(kit, "select source from events"))
                    .containsExactlyInAnyOrder("self", "listed", "rejoined", "new");
              });
    }
  }

  private static List<String> column(ServiceKit kit, String sql) {
    List<String> values = new ArrayList<>();
    kit.database().query(sql, row -> values.add(row.getString(1)));
    return values;
  }
}
