package dev.weft.device.sim;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.api.v1.Mr;
import dev.weft.api.v1.RecvWr;
import dev.weft.api.v1.SendWr;
import dev.weft.api.v1.Sge;
import dev.weft.device.Work;
import java.io.ByteArrayOutputStream;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.stream.Collectors;

/**
 * Seeded work for one direction of a connection, and a plain model of what it must leave behind.
 */
final class Workload {
  private static final int MAX_MESSAGE = 24_000;
  private static final int REQUESTS = 30;

  private final End from;
  private final End to;
  private final Random random;
  private final Area source;
  private final Area remoteSource;
  private final Area written;
  private final Area readInto;
  private final Area receivedInto;
  private final Queue<RecvWr> receives = new ArrayDeque<>();
  private final List<String> sendsDue = new ArrayList<>();
  private final List<String> receivesDue = new ArrayList<>();

  /** A region and the bytes that it should hold. */
  private final class Area {
    final End end;
    final byte[] model;
    final Mr mr;
    int used;

    Area(End end, int length) {
      this.end = end;
      model = Work.randomBytes(random.nextLong(), length);
      mr = end.mr(model);
    }

    /** Returns entries that add up to a length, with gaps between them, and maybe empty ones. */
    Sge[] entries(int length, boolean unused) {
      List<Sge> sges = new ArrayList<>();
      int at = unused ? used : random.nextInt(100);
      for (int left = length, part; left > 0 || random.nextInt(3) == 0; left -= part) {
        part = sges.size() >= 3 || random.nextBoolean() ? left : random.nextInt(left + 1);
        sges.add(Work.sge(mr, at, part));
        at += part + random.nextInt(3);
      }
      used = at;
      return sges.toArray(Sge[]::new);
    }

    byte[] gather(Sge[] sges) {
      var message = new ByteArrayOutputStream();
      for (Sge sge : sges) {
        message.write(model, offsetOf(sge), sge.getLength());
      }
      return message.toByteArray();
    }

    void scatter(byte[] message, Sge... sges) {
      int done = 0;
      for (Sge sge : sges) {
        int part = Math.min(sge.getLength(), message.length - done);
        System.arraycopy(message, done, model, offsetOf(sge), part);
        done += part;
      }
    }

    private int offsetOf(Sge sge) {
      return (int) (sge.getAddress() - mr.getAddress());
    }
  }

  /** Posts the sends, writes and reads. */
  Workload(End from, End to, Random random) {
    this.from = from;
    this.to = to;
    this.random = random;
    source = new Area(from, 2 * MAX_MESSAGE);
    remoteSource = new Area(to, 2 * MAX_MESSAGE);
    written = new Area(to, 2 * MAX_MESSAGE);
    readInto = new Area(from, REQUESTS * MAX_MESSAGE);
    receivedInto = new Area(to, REQUESTS * MAX_MESSAGE);
    for (int id = 0; id < REQUESTS; id++) {
      int length =
          switch (random.nextInt(4)) {
            case 0 -> random.nextInt(3);
            case 1 -> 1024 * random.nextInt(9);
            default -> random.nextInt(MAX_MESSAGE - 200);
          };
      SendWr.Builder request = request(id, length).setUnsignaled(random.nextInt(4) == 0);
      from.post(request);
      if (!request.getUnsignaled()) {
        sendsDue.add(id + " SUCCESS " + request.getOpcode() + " " + length);
      }
    }
  }

  /** Posts the next receive that its sends need. Says whether there was one. */
  boolean postReceive() {
    RecvWr next = receives.poll();
    if (next != null) {
      to.post(next);
    }
    return next != null;
  }

  /** Checks two opposite workloads once the wire is quiet. */
  static void check(Workload forth, Workload back) {
    for (List<Workload> pair : List.of(List.of(forth, back), List.of(back, forth))) {
      Workload own = pair.getFirst();
      Map<Boolean, List<String>> byQueue =
          own.from.poll().stream()
              .map(
                  c ->
                      c.getWrId()
                          + " "
                          + c.getStatus()
                          + " "
                          + c.getOpcode()
                          + " "
                          + c.getByteLen())
              .collect(Collectors.partitioningBy(line -> line.contains("RECV")));
      assertThat(own.from.qp.view().getStateReason()).isEmpty();
      assertThat(byQueue.get(false)).isEqualTo(own.sendsDue);
      assertThat(byQueue.get(true)).isEqualTo(pair.getLast().receivesDue);
      for (Area area :
          List.of(own.source, own.remoteSource, own.written, own.readInto, own.receivedInto)) {
        assertThat(Arrays.mismatch(area.end.read(area.mr), area.model)).isEqualTo(-1);
      }
    }
  }

  private SendWr.Builder request(int id, int length) {
    int offset = random.nextInt(MAX_MESSAGE);
    int kind = random.nextInt(3);
    if (kind == 0) {
      Sge[] sink = readInto.entries(length, true);
      readInto.scatter(Arrays.copyOfRange(remoteSource.model, offset, offset + length), sink);
      return Work.read(id, remoteSource.mr, offset, sink);
    }
    Sge[] local = source.entries(length, false);
    if (kind == 1) {
      written.scatter(source.gather(local), Work.sge(written.mr, offset, length));
      return Work.write(id, written.mr, offset, local);
    }
    Sge[] buffer = receivedInto.entries(length + random.nextInt(2) * 50, true);
    receivedInto.scatter(source.gather(local), buffer);
    receives.add(Work.recv(id, buffer));
    receivesDue.add(id + " SUCCESS RECV " + length);
    return Work.send(id, local);
  }
}
