package dev.weft.wire.mad;

import dev.weft.wire.mad.CmMessage.Drep;
import dev.weft.wire.mad.CmMessage.Dreq;
import dev.weft.wire.mad.CmMessage.Mra;
import dev.weft.wire.mad.CmMessage.Patience;
import dev.weft.wire.mad.CmMessage.QpOffer;
import dev.weft.wire.mad.CmMessage.Rej;
import dev.weft.wire.mad.CmMessage.Rep;
import dev.weft.wire.mad.CmMessage.Req;
import dev.weft.wire.mad.CmMessage.Rtu;
import dev.weft.wire.mad.CmMessage.Subject;
import java.net.ProtocolException;

/** A CM message in its datagram. An answer has the transaction id of what it answers. */
public record CmMad(long transactionId, CmMessage message) {
  private static final int CLASS = 0x07;
  private static final int CLASS_VERSION = 2;
  private static final int METHOD_SEND = 0x03;
  private static final int PRIMARY_PATH_OFFSET = 52;

  /** In the order of their attribute ids. */
  private enum Attribute {
    REQ,
    MRA,
    REJ,
    REP,
    RTU,
    DREQ,
    DREP;

    static final int FIRST_ID = 0x10;

    @SuppressWarnings("EnumOrdinal")
    int id() {
      return FIRST_ID + ordinal();
    }
  }

  public static CmMad decode(byte[] mad) throws ProtocolException {
    MadHeader header = MadHeader.decode(mad);
    int index = header.attributeId() - Attribute.FIRST_ID;
    if (header.managementClass() != CLASS
        || header.classVersion() != CLASS_VERSION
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
                  in.getTail(Rej.PRIVATE_LENGTH));
          case REP -> readRep(local, remote, in);
          case RTU -> new Rtu(local, remote);
          case DREQ -> new Dreq(local, remote, in.get(8, 0, 24));
          case DREP -> new Drep(local, remote);
        };
    return new CmMad(header.transactionId(), message);
  }

  public byte[] encode() {
    byte[] mad =
        new MadHeader(CLASS, CLASS_VERSION, METHOD_SEND, 0, transactionId, attribute().id(), 0)
            .newMad();
    var out = new Fields(mad, MadHeader.LENGTH);
    out.put(0, 0, 32, message.localId()).put(4, 0, 32, message.remoteId());
    switch (message) {
      case Req req -> write(req, out);
      case Mra mra -> write(mra.subject(), out).put(9, 0, 5, mra.serviceTimeout());
      case Rej rej ->
          write(rej.subject(), out)
              .put(10, 0, 16, rej.reason())
              .putTail(Rej.PRIVATE_LENGTH, rej.privateData());
      case Rep rep -> write(rep, out);
      case Dreq dreq -> out.put(8, 0, 24, dreq.remoteQpn());
      case Rtu _, Drep _ -> {}
    }
    return mad;
  }

  /** The message's name in the standard, and a REJ's reason: {@code RTU}, {@code REJ 8}. */
  public String summary() {
    return message instanceof Rej rej ? "REJ " + rej.reason() : attribute().name();
  }

  private Attribute attribute() {
    return switch (message) {
      case Req _ -> Attribute.REQ;
      case Mra _ -> Attribute.MRA;
      case Rej _ -> Attribute.REJ;
      case Rep _ -> Attribute.REP;
      case Rtu _ -> Attribute.RTU;
      case Dreq _ -> Attribute.DREQ;
      case Drep _ -> Attribute.DREP;
    };
  }

  private static Req readReq(int local, Fields in) {
    return new Req(
        local,
        in.getLong(8),
        in.getLong(16),
        new QpOffer(
            in.get(32, 0, 24),
            in.get(44, 0, 24),
            in.get(35, 0, 8),
            in.get(39, 0, 8),
            in.get(50, 5, 3)),
        in.get(43, 5, 2),
        new Patience(in.get(43, 0, 5), in.get(47, 0, 5), in.get(51, 0, 4)),
        in.get(47, 5, 3),
        in.get(48, 0, 16),
        in.get(50, 0, 4),
        CmPath.read(in.from(PRIMARY_PATH_OFFSET)),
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
        .put(44, 0, 24, req.qp().startingPsn())
        .put(47, 0, 5, req.patience().localTimeout())
        .put(47, 5, 3, req.retryCount())
        .put(48, 0, 16, req.pkey())
        .put(50, 0, 4, req.mtu())
        .put(50, 5, 3, req.qp().rnrRetry())
        .put(51, 0, 4, req.patience().maxRetries())
        .putTail(Req.PRIVATE_LENGTH, req.privateData());
    req.path().write(out.from(PRIMARY_PATH_OFFSET));
  }

  private static Rep readRep(int local, int remote, Fields in) {
    var qp =
        new QpOffer(
            in.get(12, 0, 24),
            in.get(20, 0, 24),
            in.get(24, 0, 8),
            in.get(25, 0, 8),
            in.get(27, 0, 3));
    return new Rep(
        local, remote, in.getLong(28), qp, in.get(26, 0, 5), in.getTail(Rep.PRIVATE_LENGTH));
  }

  private static void write(Rep rep, Fields out) {
    out.put(12, 0, 24, rep.qp().qpn())
        .put(20, 0, 24, rep.qp().startingPsn())
        .put(24, 0, 8, rep.qp().responderResources())
        .put(25, 0, 8, rep.qp().initiatorDepth())
        .put(26, 0, 5, rep.ackDelay())
        .put(27, 0, 3, rep.qp().rnrRetry())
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
