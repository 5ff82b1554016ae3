package dev.weft.cm.cxgb3;

import com.google.common.collect.EvictingQueue;
import dev.weft.api.internal.v1.DeviceMessage;
import dev.weft.api.internal.v1.HostMessage;
import dev.weft.api.v1.Cxgb3;
import dev.weft.api.v1.Cxgb3.LogRecord;
import dev.weft.api.v1.Dispatch;
import dev.weft.cm.connection.Timers;
import dev.weft.cm.tid.Client;
import dev.weft.cm.tid.Demultiplexer.Result;
import dev.weft.cm.tid.Demultiplexer.Verdict;
import dev.weft.kit.resource.Times;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.Map;
import java.util.Queue;
import java.util.TreeMap;

/** One device's statistics, its latest messages and its log. */
final class Recorder {
  private static final int KEPT = 128;

  private record Kind(int opcode, Result result, int flags) {}

  private record Seen(boolean outbound, String opcode, int tid) {}

  private final Timers timers;
  private final Map<Kind, Long> received =
      new TreeMap<>(
          Comparator.comparingInt(Kind::opcode)
              .thenComparing(Kind::result)
              .thenComparingInt(Kind::flags));
  private final Map<HostMessage.CplCase, Long> sent = new EnumMap<>(HostMessage.CplCase.class);
  private final Queue<Seen> messages = EvictingQueue.create(KEPT);
  private final Queue<LogRecord> log = EvictingQueue.create(KEPT);

  Recorder(Timers timers) {
    this.timers = timers;
  }

  static Dispatch.Outcome outcome(Result result) {
    return Dispatch.Outcome.valueOf(result.name());
  }

  void sent(HostMessage.CplCase opcode, int tid) {
    sent.merge(opcode, 1L, Long::sum);
    if (opcode.getNumber() < Opcodes.LIMIT) {
      messages.add(new Seen(true, opcode.name(), tid));
    }
  }

  void arrived(DeviceMessage message) {
    int opcode = Opcodes.of(message);
    if (opcode < Opcodes.LIMIT) {
      messages.add(new Seen(false, Opcodes.name(opcode), message.getTid()));
    }
  }

  void dispatched(DeviceMessage message, Verdict verdict) {
    received.merge(new Kind(Opcodes.of(message), verdict.result(), verdict.flags()), 1L, Long::sum);
    switch (verdict.result()) {
      case CLIENTLESS -> log(LogRecord.Kind.CLIENTLESS, message, "is clientless");
      case BAD_COMMAND -> log(LogRecord.Kind.BAD_COMMAND, message, "is a bad command");
      case FATAL -> log(LogRecord.Kind.FATAL, message, "is past the table: a fatal adapter error");
      case HANDLED, CONSUMED -> {
        if ((verdict.flags() & Client.UNKNOWN_TID) != 0) {
          log(LogRecord.Kind.UNKNOWN_TID, message, "is unknown to its client");
        }
      }
    }
  }

  /** Logs a reply's status, unless it is 0. */
  void checkStatus(DeviceMessage reply, int status) {
    if (status != 0) {
      log(LogRecord.Kind.BAD_STATUS, reply, "has the unexpected status " + status);
    }
  }

  void describe(Cxgb3.Builder view) {
    received.forEach(
        (kind, count) ->
            view.addReceivedBuilder()
                .setOpcode(Opcodes.name(kind.opcode))
                .setOutcome(outcome(kind.result))
                .setResult(kind.flags)
                .setCount(count));
    sent.forEach(
        (opcode, count) ->
            view.addSentBuilder()
                .setOpcode(opcode.name())
                .setPriority(Opcodes.priority(opcode))
                .setCount(count));
    for (Seen seen : messages) {
      view.addMessagesBuilder().setOutbound(seen.outbound).setOpcode(seen.opcode).setTid(seen.tid);
    }
    view.addAllLog(log);
  }

  private void log(LogRecord.Kind kind, DeviceMessage message, String predicate) {
    int opcode = Opcodes.of(message);
    log.add(
        LogRecord.newBuilder()
            .setTime(Times.timestamp(timers.wallTime()))
            .setKind(kind)
            .setOpcode(opcode)
            .setTid(message.getTid())
            .setMessage(
                "%s for %d %s.".formatted(Opcodes.name(opcode), message.getTid(), predicate))
            .build());
  }
}
