package dev.weft.wire.mad;

import org.jspecify.annotations.Nullable;

/**
 * A message of InfiniBand's connection manager. No length is sent with private data, so a decoded
 * message has the whole field, padded with zeros. A timeout code t means 4.096 us x 2^t.
 */
@SuppressWarnings("ArrayRecordComponent") // Messages are compared by their encoded bytes.
public sealed interface CmMessage {
  /** The sender's communication id. */
  int localId();

  /** The receiver's communication id, or 0 if the sender does not know it. */
  int remoteId();

  /** The message that an MRA or a REJ answers, in the order of their codes. */
  enum Subject {
    REQ,
    REP,
    OTHER
  }

  /**
   * What a REQ or a REP says of its sender's QP.
   *
   * @param startingPsn the first PSN that the sender expects to receive
   * @param rnrRetry the RNR retry count that the receiver's QP should use
   * @param srq it takes its receives from a shared queue
   */
  record QpOffer(
      int qpn,
      int startingPsn,
      int responderResources,
      int initiatorDepth,
      int rnrRetry,
      boolean flowControl,
      boolean srq) {}

  /** The codes for how long each side of a handshake may take, and how often it repeats itself. */
  record Patience(int remoteTimeout, int localTimeout, int maxRetries) {}

  /**
   * Asks for a connection.
   *
   * @param mtu 1 for 256 bytes, up to 5 for 4,096
   */
  record Req(
      int localId,
      long serviceId,
      long caGuid,
      QpOffer qp,
      int transport,
      Patience patience,
      int retryCount,
      int pkey,
      int mtu,
      CmPath path,
      @Nullable CmPath alternatePath,
      byte[] privateData)
      implements CmMessage {
    public static final int PRIVATE_LENGTH = 92;
    public static final int TRANSPORT_RC = 0;
    public static final int TRANSPORT_UC = 1;

    public Req withMtu(int code) {
      return new Req(
          localId,
          serviceId,
          caGuid,
          qp,
          transport,
          patience,
          retryCount,
          pkey,
          code,
          path,
          alternatePath,
          privateData);
    }

    @Override
    public int remoteId() {
      return 0;
    }
  }

  /** Says that a message arrived, and that its answer will take longer. */
  record Mra(int localId, int remoteId, Subject subject, int serviceTimeout) implements CmMessage {}

  /**
   * Refuses or abandons a handshake.
   *
   * @param reason the code of a {@link RejectReason}
   * @param info up to 72 bytes, whose meaning depends on the reason
   */
  record Rej(
      int localId, int remoteId, Subject subject, int reason, byte[] info, byte[] privateData)
      implements CmMessage {
    public static final int PRIVATE_LENGTH = 148;
  }

  /**
   * Accepts a REQ.
   *
   * @param failover 0 unless the REQ's alternate path is turned down
   */
  record Rep(
      int localId,
      int remoteId,
      long caGuid,
      QpOffer qp,
      int ackDelay,
      int failover,
      byte[] privateData)
      implements CmMessage {
    public static final int PRIVATE_LENGTH = 196;
    public static final int FAILOVER_UNSUPPORTED = 1;
  }

  /** Ready to use: answers a REP. */
  record Rtu(int localId, int remoteId) implements CmMessage {}

  /** Asks to disconnect. */
  record Dreq(int localId, int remoteId, int remoteQpn) implements CmMessage {}

  /** Answers a DREQ. */
  record Drep(int localId, int remoteId) implements CmMessage {}

  /** Asks which UD QP serves a service id. Its id is the request id. */
  record SidrReq(int localId, int pkey, long serviceId, byte[] privateData) implements CmMessage {
    public static final int PRIVATE_LENGTH = 216;

    @Override
    public int remoteId() {
      return 0;
    }
  }

  /**
   * Answers a SIDR_REQ. Its id is the request id.
   *
   * @param status the code of a {@link SidrStatus}
   */
  record SidrRep(int remoteId, int status, int qpn, long serviceId, int qkey, byte[] privateData)
      implements CmMessage {
    public static final int PRIVATE_LENGTH = 136;

    @Override
    public int localId() {
      return 0;
    }
  }

  /** Asks to load an alternate path. The path is not read. */
  record Lap(int localId, int remoteId) implements CmMessage {}

  /** Answers a LAP. */
  record Apr(int localId, int remoteId, int status) implements CmMessage {
    public static final int INVALID_COMM_ID = 1;
    public static final int UNSUPPORTED = 2;
  }
}
