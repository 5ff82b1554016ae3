package dev.weft.fabric.registry;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.api.v1.Fabric.LinkLayer;
import dev.weft.fabric.Samples;
import dev.weft.fabric.routing.ForwardingTables;
import dev.weft.fabric.routing.RoutingEngine;
import dev.weft.fabric.topology.FatTrees;
import dev.weft.fabric.topology.Topology;
import dev.weft.kit.ServiceKit;
import dev.weft.kit.store.Row;
import dev.weft.testkit.TestDatabase;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class TableStoreTest {
  private static final Topology TREE = FatTrees.generate(Samples.fatTree(4, 2));
  private static final int SWITCH = 1;
  private static final int MAX_LENGTH = 3_000;

  @Test
  void aTableThatChangesGrowsAndShrinksIsReadBackAndFewChangesCostFewRows() {
    var random = new Random(1);
    try (var kit = new ServiceKit("fabric", TestDatabase.create())) {
      byte[] table = new byte[2_000];
      Epoch previous = null;
      for (int step = 0; step < 200; step++) {
        int resize = random.nextInt(3) == 0 ? random.nextInt(-100, 100) : 0;
        table = Arrays.copyOf(table, Math.clamp(table.length + resize, 1_500, MAX_LENGTH));
        int changes = random.nextInt(10) == 0 ? 500 : random.nextInt(3);
        for (int i = 0; i < changes; i++) {
          table[random.nextInt(table.length)] += (byte) 1;
        }
        byte[][] tables = ForwardingTables.blank(TREE);
        tables[SWITCH] = table;
        var engine = RoutingEngine.of(LinkLayer.INFINIBAND);
        Epoch next = Epoch.plain(step, TREE, new ForwardingTables(tables), engine);
        List<Row> rows = new ArrayList<>();
        TableStore.addRows(1, previous, next, rows);
        kit.journal().append(rows).await();

        assertThat(entries(TableStore.load(kit.database(), Map.of(1L, TREE)).get(1L)))
            .as("step %s", step)
            .isEqualTo(entries(next.tables()));
        if (previous != null && resize == 0) {
          assertThat(rows).hasSizeLessThanOrEqualTo(changes);
        }
        previous = next;
      }
    }
  }

  private static int[] entries(ForwardingTables tables) {
    return IntStream.range(0, MAX_LENGTH).map(lid -> tables.portFor(SWITCH, lid)).toArray();
  }
}
