package dev.weft.device.rdmap;

import dev.weft.device.memory.MemoryFault;
import dev.weft.device.memory.Rights;
import dev.weft.device.meters.TransportCounter;
import dev.weft.device.rdmap.Fault.Site;
import dev.weft.device.verbs.QueuePair;
import dev.weft.device.verbs.WorkRequest;
import dev.weft.wire.iwarp.DdpSegment;
import dev.weft.wire.iwarp.ImmediateData;
import dev.weft.wire.iwarp.TerminateCause;

/** Places a peer's writes, and delivers its sends and immediate data. */
final class Placer {
  private final QueuePair qp;
  private int sendMsn = 1;
  private int received;

  /** The bytes of the latest write, which immediate data that follows it reports. */
  private int written;

  private boolean midWrite;

  Placer(QueuePair qp) {
    this.qp = qp;
  }

  /** Takes the empty Send that opens a peer-to-peer stream, with none of the user's receives. */
  void takeRtr(DdpSegment send) throws Violation {
    Violation.checkMsn(Site.SEND, send, sendMsn++);
  }

  void placeSend(DdpSegment send) throws Violation {
    WorkRequest receive = receiveFor(send);
    int length = send.payloadLength();
    if (length > receive.length() - received) {
      qp.count(TransportCounter.RESP_LOCAL_LENGTH_ERROR);
      String words = "a send is longer than its " + receive.describe();
      throw new Violation(Site.SEND, TerminateCause.TOO_LONG, send, words)
          .hitting(qp.receives(), receive);
    }
    MemoryFault fault = received == 0 ? receive.check(qp.memory()) : null;
    if (fault == null) {
      fault =
          qp.memory()
              .scatter(receive.sges(), received, send.memory(), send.payloadOffset(), length);
    }
    if (fault != null) {
      throw Violation.inLocalMemory(qp.receives(), receive, fault);
    }
    received += length;
    if (send.isLast()) {
      if (send.opcode().invalidates()) {
        PeerAccess.check(qp, qp.memory().remoteInvalidate(send.stag()), Site.INVALIDATE, send);
        receive.noteInvalidated(send.stag());
      }
      deliver(receive, send, received);
    }
  }

  void placeImmediate(DdpSegment segment) throws Violation {
    WorkRequest receive = receiveFor(segment);
    Violation.checkWhole(Site.SEND, segment, ImmediateData.LENGTH);
    receive.noteImmediate(ImmediateData.decode(segment), true);
    deliver(receive, segment, written);
  }

  void placeWrite(DdpSegment write) throws Violation {
    int length = write.payloadLength();
    if (length > 0) {
      PeerAccess.checkAllowed(qp, Rights.REMOTE_WRITE, Site.WRITE, write);
      MemoryFault fault =
          qp.memory()
              .remoteWrite(
                  write.stag(),
                  write.taggedOffset(),
                  write.memory(),
                  write.payloadOffset(),
                  length);
      PeerAccess.check(qp, fault, Site.WRITE, write);
    }
    written = (midWrite ? written : 0) + length;
    midWrite = !write.isLast();
    if (!midWrite) {
      qp.count(TransportCounter.RX_WRITE_REQUESTS);
    }
  }

  private WorkRequest receiveFor(DdpSegment send) throws Violation {
    Violation.checkMsn(Site.SEND, send, sendMsn);
    WorkRequest receive = qp.nextReceive();
    if (receive == null) {
      qp.count(TransportCounter.OUT_OF_BUFFER);
      throw new Violation(
          Site.SEND, TerminateCause.NO_BUFFER, send, "a send came with no receive posted");
    }
    if (send.messageOffset() != received) {
      throw new Violation(Site.SEND, TerminateCause.BAD_MESSAGE_OFFSET, send, "a send has a gap");
    }
    return receive;
  }

  private void deliver(WorkRequest receive, DdpSegment last, int byteLength) {
    receive.noteSolicited(last.opcode().isSolicited());
    received = 0;
    written = 0;
    sendMsn++;
    qp.receives().succeed(byteLength);
  }
}
