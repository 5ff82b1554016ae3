package dev.weft.it.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.it.rig.End;
import dev.weft.it.rig.Linked;
import dev.weft.it.rig.WeftUp;
import java.util.List;

/** iWARP with CRCs between two adapters over loopback TCP, beside UCX over TCP. */
final class TcpBenchmark {
  private static final List<Transfer> TRANSFERS =
      List.of(
          new Transfer("TCP: 64 B writes", false, 64, 500_000),
          new Transfer("TCP: 4 KiB writes", false, 4 << 10, 150_000),
          new Transfer("TCP: 1 MiB reads", true, 1 << 20, 800),
          new Transfer("TCP: 1 MiB writes", false, 1 << 20, 2_000));

  private TcpBenchmark() {}

  /** UCX over TCP, as it comes and with large segments. */
  static List<Ucx> peers() {
    Ucx plain = Ucx.over("tcp");
    return List.of(
        plain, plain.with("UCX_TCP_TX_SEG_SIZE", "256k").with("UCX_TCP_RX_SEG_SIZE", "256k"));
  }

  static void run(WeftUp weft, int runs, double seconds, Ratios table) {
    try (var pair = Linked.at(weft.rest(), "iwarp", Linked.LOOPBACK)) {
      End end = pair.connect();
      assertThat(end.connection().at("/mpa/agreed/crc").asBoolean()).isTrue();
      for (Transfer transfer : TRANSFERS) {
        transfer.compare(end, peers(), runs, seconds, table);
      }
    }
  }
}
