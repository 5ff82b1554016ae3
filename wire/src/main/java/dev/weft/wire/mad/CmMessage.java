package dev.weft.wire.mad;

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
   */
  record QpOffer(
      int qpn, int startingPsn, int responderResources, int initiatorDepth, int rnrRetry) {}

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
      byte[] privateData)
      implements CmMessage {
    public static final int PRIVATE_LENGTH = 92;
    public static final int TRANSPORT_RC = 0;

    @Override
    public int remoteId() {
      return 0;
    }
  }

  /** Says that a message arrived, and that its answer will take longer. */
  record Mra(int localId, int remoteId, Subject subject, int serviceTimeout) implements CmMessage {}

  /** Refuses or abandons a handshake. */
  record Rej(int localId, int remoteId, Subject subject, int reason, byte[] privateData)
      implements CmMessage {
    public static final int PRIVATE_LENGTH = 148;
    public static final int NO_RESOURCES = 3;
    public static final int TIMEOUT = 4;
    public static final int INVALID_COMM_ID = 6;
    public static final int INVALID_SERVICE_ID = 8;
    public static final int INVALID_TRANSPORT_TYPE = 9;
    public static final int INVALID_MTU = 26;
    public static final int CONSUMER_DEFINED = 28;
  }

  /** Accepts a REQ. */
  record Rep(int localId, int remoteId, long caGuid, QpOffer qp, int ackDelay, byte[] privateData)
      implements CmMessage {
    public static final int PRIVATE_LENGTH = 196;
  }

  /** Ready to use: answers a REP. */
  record Rtu(int localId, int remoteId) implements CmMessage {}

  /** Asks to disconnect. */
  record Dreq(int localId, int remoteId, int remoteQpn) implements CmMessage {}

  /** Answers a DREQ. */
  record Drep(int localId, int remoteId) implements CmMessage {}
}
