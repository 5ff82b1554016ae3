package dev.weft.cm.connection;

import com.google.common.net.InetAddresses;
import com.google.protobuf.Timestamp;
import java.time.Instant;

/** Times and addresses in the forms that the API's messages hold. */
public final class Protos {
  private Protos() {}

  /** Keeps microseconds, as PostgreSQL does, so that a restart changes no answer. */
  public static Timestamp timestamp(Instant time) {
    return Timestamp.newBuilder()
        .setSeconds(time.getEpochSecond())
        .setNanos(time.getNano() / 1_000 * 1_000)
        .build();
  }

  public static Instant instant(Timestamp time) {
    return Instant.ofEpochSecond(time.getSeconds(), time.getNanos());
  }

  public static String address(int ipv4) {
    return InetAddresses.fromInteger(ipv4).getHostAddress();
  }
}
