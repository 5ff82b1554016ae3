package dev.weft.cm.ib;

import com.google.protobuf.ByteString;
import dev.weft.api.internal.v1.HostMessage;
import dev.weft.api.internal.v1.Mad;
import dev.weft.cm.tid.Device;
import dev.weft.wire.mad.CmMad;
import dev.weft.wire.mad.CmMessage;
import dev.weft.wire.mad.CmMessage.Drep;
import dev.weft.wire.mad.CmMessage.Dreq;
import dev.weft.wire.mad.CmMessage.Rej;
import dev.weft.wire.mad.CmMessage.Rep;
import dev.weft.wire.mad.CmMessage.Req;
import dev.weft.wire.mad.CmMessage.Subject;
import java.util.HashMap;
import java.util.Map;
import java.util.random.RandomGenerator;

/** One adapter's QP 1: it makes communication ids, and takes the messages that name none in use. */
final class Agent implements IbClient.MadReceiver {
  private static final int GENERATIONS = 0xFFFF;

  /** The active end of a handshake, as its messages identify it. */
  private record Initiator(int lid, int communicationId) {}

  private final Device device;
  private final RandomGenerator random;
  private final Map<Initiator, IbEndpoint> passiveEnds = new HashMap<>();
  private int generation;

  Agent(Device device, RandomGenerator random) {
    this.device = device;
    this.random = random;
    generation = random.nextInt(GENERATIONS); // Messages for an earlier run may still come.
  }

  static HostMessage.Builder datagram(Mad.Builder address, CmMad mad) {
    return HostMessage.newBuilder().setTxMad(address.setData(ByteString.copyFrom(mad.encode())));
  }

  /** The adapter routes by the TID in the low half. The high half tells its users apart. */
  int newCommunicationId(int tid) {
    generation = generation % GENERATIONS + 1;
    return generation << 16 | tid;
  }

  int newPsn() {
    return random.nextInt(1 << 24);
  }

  void add(int lid, int remoteId, IbEndpoint passive) {
    passiveEnds.put(new Initiator(lid, remoteId), passive);
  }

  void remove(int lid, int remoteId, IbEndpoint passive) {
    passiveEnds.remove(new Initiator(lid, remoteId), passive);
  }

  /** Says whether this REQ is a repeat. */
  boolean knows(Mad from, Req req) {
    return passiveEnds.containsKey(new Initiator(from.getLid(), req.localId()));
  }

  @Override
  public void onMad(Mad from, CmMad mad) {
    CmMessage message = mad.message();
    // Until it has had an answer, an initiator can give only its own id.
    IbEndpoint passive =
        message.remoteId() == 0
            ? passiveEnds.get(new Initiator(from.getLid(), message.localId()))
            : null;
    if (passive != null) {
      passive.receive(mad);
    } else if (message instanceof Req) {
      reject(from, mad, Rej.INVALID_SERVICE_ID);
    } else if (message instanceof Rep) {
      reject(from, mad, Rej.INVALID_COMM_ID);
    } else if (message instanceof Dreq) {
      answer(
          from,
          mad,
          new Drep(/* localId= */ message.remoteId(), /* remoteId= */ message.localId()));
    }
  }

  /** Refuses a REQ or a REP. */
  void reject(Mad from, CmMad mad, int reason) {
    CmMessage message = mad.message();
    Subject subject = message instanceof Req ? Subject.REQ : Subject.REP;
    answer(
        from,
        mad,
        new Rej(
            /* localId= */ message.remoteId(),
            /* remoteId= */ message.localId(),
            subject,
            reason,
            new byte[0]));
  }

  private void answer(Mad from, CmMad mad, CmMessage answer) {
    device.send(0, datagram(from.toBuilder(), new CmMad(mad.transactionId(), answer)));
  }
}
