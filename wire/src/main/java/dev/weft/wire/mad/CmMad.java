package dev.weft.wire.mad;

import dev.weft.wire.ib.Gid;
import dev.weft.wire.mad.CmMessage.Apr;
import dev.weft.wire.mad.CmMessage.Drep;
import dev.weft.wire.mad.CmMessage.Dreq;
import dev.weft.wire.mad.CmMessage.Lap;
import dev.weft.wire.mad.CmMessage.Mra;
import dev.weft.wire.mad.CmMessage.Patience;
import dev.weft.wire.mad.CmMessage.QpOffer;
import dev.weft.wire.mad.CmMessage.Rej;
import dev.weft.wire.mad.CmMessage.Rep;
import dev.weft.wire.mad.CmMessage.Req;
import dev.weft.wire.mad.CmMessage.Rtu;
import dev.weft.wire.mad.CmMessage.SidrRep;
import dev.weft.wire.mad.CmMessage.SidrReq;
import dev.weft.wire.mad.CmMessage.Subject;
import java.net.ProtocolException;

/** A CM message in its datagram. An answer has the transaction id of what it answers. */
public record CmMad(int classVersion, long transactionId, CmMessage message) {
  public static final int CLASS_VERSION = 2;

  private static final int CLASS = 0x07;
  private static final int METHOD_SEND = 0x03;
  private static final int PRIMARY_PATH_OFFSET = 52;
  private static final int ALTERNATE_PATH_OFFSET = 96;
  private static final int MAX_INFO = 72;

  /** In the order of their attribute ids. */
  public enum Attribute {
    REQ,
    MRA,
    REJ,
    REP,
    RTU,
    DREQ,
    DREP,
    SIDR_REQ,
    SIDR_REP,
    LAP,
    APR;

    static final int FIRST_ID = 0x10;

    @SuppressWarnings("EnumOrdinal")
    int id() {
      return FIRST_ID + ordinal();
    }
  }

  public CmMad(long transactionId, CmMessage message) {
    this(CLASS_VERSION, transactionId, message);
  }

  /** Reads any class version as the present one, which is enough to refuse it. */
  public static CmMad decode(byte[] mad) throws ProtocolException {
    MadHeader header = MadHeader.decode(mad);
    int index = header.attributeId() - Attribute.FIRST_ID;
    if (header.managementClass() != CLASS
        || header.method() != METHOD_SEND
        || index < 0
        || index >= Attribute.values().length) {
      throw new ProtocolException("it is not a known CM message: " + header);
    }
    var in = new Fields(mad, MadHeader.LENGTH);
    int local = in.get(0, 0, 32);
    int remote = in.get(4, 0, 32);
    CmMessage message =
        switch (Attribute.values()[index]) {
          case REQ -> readReq(local, in);
          case MRA -> new Mra(local, remote, readSubject(in), in.get(9, 0, 5));
          case REJ ->
              new Rej(
                  local,
                  remote,
                  readSubject(in),
                  in.get(10, 0, 16),
                  in.getBytes(12, Math.min(in.get(9, 0, 7), MAX_INFO)),
                  in.getTail(Rej.PRIVATE_LENGTH));
          case REP -> readRep(local, remote, in);
          case RTU -> new Rtu(local, remote);
          case DREQ -> new Dreq(local, remote, in.get(8, 0, 24));
          case DREP -> new Drep(local, remote);
          case SIDR_REQ ->
              new SidrReq(
                  local, in.get(4, 0, 16), in.getLong(8), in.getTail(SidrReq.PRIVATE_LENGTH));
          case SIDR_REP ->
              new SidrRep(
                  local,
                  in.get(4, 0, 8),
                  in.get(8, 0, 24),
                  in.getLong(12),
                  in.get(20, 0, 32),
                  in.getTail(SidrRep.PRIVATE_LENGTH));
          case LAP -> new Lap(local, remote);
          case APR -> new Apr(local, remote, in.get(9, 0, 8));
        };
    return new CmMad(header.classVersion(), header.transactionId(), message);
  }

  public byte[] encode() {
    byte[] mad =
        new MadHeader(CLASS, classVersion, METHOD_SEND, 0, transactionId, attribute().id(), 0)
            .newMad();
    var out = new Fields(mad, MadHeader.LENGTH);
    if (!(message instanceof SidrRep)) {
      out.put(0, 0, 32, message.localId()).put(4, 0, 32, message.remoteId());
    }
    switch (message) {
      case Req req -> write(req, out);
      case Mra mra -> write(mra.subject(), out).put(9, 0, 5, mra.serviceTimeout());
      case Rej rej ->
          write(rej.subject(), out)
              .put(9, 0, 7, rej.info().length)
              .put(10, 0, 16, rej.reason())
              .putBytes(12, rej.info())
              .putTail(Rej.PRIVATE_LENGTH, rej.privateData());
      case Rep rep -> write(rep, out);
      case Dreq dreq -> out.put(8, 0, 24, dreq.remoteQpn());
      case SidrReq req ->
          out.put(4, 0, 16, req.pkey())
              .putLong(8, req.serviceId())
              .putTail(SidrReq.PRIVATE_LENGTH, req.privateData());
      case SidrRep rep ->
          out.put(0, 0, 32, rep.remoteId())
              .put(4, 0, 8, rep.status())
              .put(8, 0, 24, rep.qpn())
              .putLong(12, rep.serviceId())
              .put(20, 0, 32, rep.qkey())
              .putTail(SidrRep.PRIVATE_LENGTH, rep.privateData());
      case Apr apr -> out.put(9, 0, 8, apr.status());
      case Rtu _, Drep _, Lap _ -> {}
    }
    return mad;
  }

  /** The message's name in the standard, and a refusal's code: {@code RTU}, {@code REJ 8}. */
  public String summary() {
    return switch (message) {
      case Rej rej -> "REJ " + rej.reason();
      case SidrRep rep when rep.status() != 0 -> "SIDR_REP " + rep.status();
      default -> attribute().name();
    };
  }

  public Attribute attribute() {
    return switch (message) {
      case Req _ -> Attribute.REQ;
      case Mra _ -> Attribute.MRA;
      case Rej _ -> Attribute.REJ;
      case Rep _ -> Attribute.REP;
      case Rtu _ -> Attribute.RTU;
      case Dreq _ -> Attribute.DREQ;
      case Drep _ -> Attribute.DREP;
      case SidrReq _ -> Attribute.SIDR_REQ;
      case SidrRep _ -> Attribute.SIDR_REP;
      case Lap _ -> Attribute.LAP;
      case Apr _ -> Attribute.APR;
    };
  }

  private static Req readReq(int local, Fields in) {
    CmPath alternate = CmPath.read(in.from(ALTERNATE_PATH_OFFSET));
    return new Req(
        local,
        in.getLong(8),
        in.getLong(16),
        new QpOffer(
            in.get(32, 0, 24),
            in.get(44, 0, 24),
            in.get(35, 0, 8),
            in.get(39, 0, 8),
            in.get(50, 5, 3),
            in.isSet(43, 7),
            in.isSet(51, 4)),
        in.get(43, 5, 2),
        new Patience(in.get(43, 0, 5), in.get(47, 0, 5), in.get(51, 0, 4)),
        in.get(47, 5, 3),
        in.get(48, 0, 16),
        in.get(50, 0, 4),
        CmPath.read(in.from(PRIMARY_PATH_OFFSET)),
        alternate.remoteGid().equals(Gid.ZERO) ? null : alternate,
        in.getTail(Req.PRIVATE_LENGTH));
  }

  private static void write(Req req, Fields out) {
    out.putLong(8, req.serviceId())
        .putLong(16, req.caGuid())
        .put(32, 0, 24, req.qp().qpn())
        .put(35, 0, 8, req.qp().responderResources())
        .put(39, 0, 8, req.qp().initiatorDepth())
        .put(43, 0, 5, req.patience().remoteTimeout())
        .put(43, 5, 2, req.transport())
        .put(43, 7, req.qp().flowControl())
        .put(44, 0, 24, req.qp().startingPsn())
        .put(47, 0, 5, req.patience().localTimeout())
        .put(47, 5, 3, req.retryCount())
        .put(48, 0, 16, req.pkey())
        .put(50, 0, 4, req.mtu())
        .put(50, 5, 3, req.qp().rnrRetry())
        .put(51, 0, 4, req.patience().maxRetries())
        .put(51, 4, req.qp().srq())
        .putTail(Req.PRIVATE_LENGTH, req.privateData());
    req.path().write(out.from(PRIMARY_PATH_OFFSET));
    if (req.alternatePath() != null) {
      req.alternatePath().write(out.from(ALTERNATE_PATH_OFFSET));
    }
  }

  private static Rep readRep(int local, int remote, Fields in) {
    var qp =
        new QpOffer(
            in.get(12, 0, 24),
            in.get(20, 0, 24),
            in.get(24, 0, 8),
            in.get(25, 0, 8),
            in.get(27, 0, 3),
            in.isSet(26, 7),
            in.isSet(27, 3));
    return new Rep(
        local,
        remote,
        in.getLong(28),
        qp,
        in.get(26, 0, 5),
        in.get(26, 5, 2),
        in.getTail(Rep.PRIVATE_LENGTH));
  }

  private static void write(Rep rep, Fields out) {
    out.put(12, 0, 24, rep.qp().qpn())
        .put(20, 0, 24, rep.qp().startingPsn())
        .put(24, 0, 8, rep.qp().responderResources())
        .put(25, 0, 8, rep.qp().initiatorDepth())
        .put(26, 0, 5, rep.ackDelay())
        .put(26, 5, 2, rep.failover())
        .put(26, 7, rep.qp().flowControl())
        .put(27, 0, 3, rep.qp().rnrRetry())
        .put(27, 3, rep.qp().srq())
        .putLong(28, rep.caGuid())
        .putTail(Rep.PRIVATE_LENGTH, rep.privateData());
  }

  private static Subject readSubject(Fields in) {
    return switch (in.get(8, 0, 2)) {
      case 0 -> Subject.REQ;
      case 1 -> Subject.REP;
      default -> Subject.OTHER;
    };
  }

  @SuppressWarnings("EnumOrdinal")
  private static Fields write(Subject subject, Fields out) {
    return out.put(8, 0, 2, subject.ordinal());
  }
}
