package dev.weft.cm.ib;

import com.google.protobuf.ByteString;
import dev.weft.api.internal.v1.HostMessage;
import dev.weft.api.internal.v1.Mad;
import dev.weft.cm.connection.Registry;
import dev.weft.cm.tid.Device;
import dev.weft.wire.mad.CmMad;
import dev.weft.wire.mad.CmMessage;
import dev.weft.wire.mad.CmMessage.Apr;
import dev.weft.wire.mad.CmMessage.Drep;
import dev.weft.wire.mad.CmMessage.Dreq;
import dev.weft.wire.mad.CmMessage.Lap;
import dev.weft.wire.mad.CmMessage.Rej;
import dev.weft.wire.mad.CmMessage.Rep;
import dev.weft.wire.mad.CmMessage.Req;
import dev.weft.wire.mad.CmMessage.SidrRep;
import dev.weft.wire.mad.CmMessage.SidrReq;
import dev.weft.wire.mad.CmMessage.Subject;
import dev.weft.wire.mad.RejectReason;
import dev.weft.wire.mad.SidrStatus;
import java.util.HashMap;
import java.util.Map;
import java.util.random.RandomGenerator;

/** One adapter's QP 1: it makes communication ids, and takes the messages that name none in use. */
final class Agent implements IbClient.MadReceiver {
  private static final int GENERATIONS = 0xFFFF;
  private static final byte[] NOTHING = {};

  /** An end on another adapter, as its messages identify it. */
  record RemoteId(PeerAddress address, int communicationId) {}

  /** A QP on another adapter. Behind different GIDs, two adapters may have one GUID. */
  record RemoteQp(String gid, String caGuid, int qpn) {}

  final TimeWait timeWait;
  final Farewells farewells;

  /** Until it has had an answer, an initiator can give only its own id. */
  final Map<RemoteId, MadEndpoint> passiveEnds = new HashMap<>();

  /** A QP is in one connection at a time, so a second shows that the first is stale. */
  final Map<RemoteQp, IbEndpoint> remoteQps = new HashMap<>();

  private final Device device;
  private final RandomGenerator random;
  private int generation;

  Agent(Device device, Registry registry, RandomGenerator random) {
    this.device = device;
    this.random = random;
    timeWait = new TimeWait(registry);
    farewells = new Farewells(registry.timers());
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

  /** Says whether a REQ or a SIDR_REQ could start an end: it is no repeat, and of this version. */
  boolean isNew(Mad from, CmMad request) {
    RemoteId sender = senderOf(from, request);
    return request.classVersion() == CmMad.CLASS_VERSION
        && !passiveEnds.containsKey(sender)
        && !timeWait.holds(sender);
  }

  @Override
  public void onMad(Mad from, CmMad mad) {
    CmMessage message = mad.message();
    if (mad.classVersion() != CmMad.CLASS_VERSION) {
      refuse(from, mad, RejectReason.INVALID_CLASS_VERSION, SidrStatus.UNSUPPORTED_VERSION);
      return;
    }
    RemoteId sender = senderOf(from, mad);
    MadEndpoint passive = message.remoteId() == 0 ? passiveEnds.get(sender) : null;
    if (passive != null) {
      passive.receive(mad);
      return;
    }
    int local = message.remoteId();
    int remote = message.localId();
    switch (message) {
      case Dreq _ -> answer(from, mad, new Drep(local, remote));
      case Drep _ -> farewells.stop(local);
      case Lap _ -> answer(from, mad, new Apr(local, remote, Apr.INVALID_COMM_ID));
      case Rep _ -> refuse(from, mad, RejectReason.INVALID_COMM_ID, SidrStatus.UNSUPPORTED);
      default ->
          refuse(
              from,
              mad,
              timeWait.holds(sender) ? RejectReason.STALE_CONN : RejectReason.INVALID_SERVICE_ID,
              SidrStatus.UNSUPPORTED);
    }
  }

  /** Refuses a REQ or a REP with the reason, or a SIDR_REQ with the status. Ignores the rest. */
  void refuse(Mad from, CmMad mad, RejectReason reason, SidrStatus status) {
    CmMessage message = mad.message();
    int local = message.remoteId();
    int remote = message.localId();
    if (message instanceof SidrReq req) {
      answer(from, mad, new SidrRep(remote, status.code(), 0, req.serviceId(), 0, NOTHING));
    } else if (message instanceof Req || message instanceof Rep) {
      Subject subject = message instanceof Req ? Subject.REQ : Subject.REP;
      byte[] info =
          reason == RejectReason.INVALID_MTU ? QpSettings.mtuInfo(from.getMtu()) : NOTHING;
      answer(from, mad, new Rej(local, remote, subject, reason.code(), info, NOTHING));
    }
  }

  private void answer(Mad from, CmMad mad, CmMessage answer) {
    device.send(0, datagram(from.toBuilder(), new CmMad(mad.transactionId(), answer)));
  }

  private RemoteId senderOf(Mad from, CmMad mad) {
    return new RemoteId(PeerAddress.of(device.adapter(), from), mad.message().localId());
  }
}
