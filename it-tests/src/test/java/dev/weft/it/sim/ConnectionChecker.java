package dev.weft.it.sim;

import com.google.protobuf.ByteString;
import dev.weft.api.v1.Connection;
import dev.weft.cm.connection.ConnectionRecord;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Judges connections by their records alone. */
final class ConnectionChecker {
  /** The events of one end, from first to last. */
  private static final Pattern HISTORY =
      Pattern.compile(
          "(ADDR_ERROR )?|(ADDR_RESOLVED ROUTE_RESOLVED |CONNECT_REQUEST )"
              + "(ESTABLISHED DISCONNECTED |REJECTED |UNREACHABLE |CONNECT_ERROR )?(TIMEWAIT_EXIT )?");

  /** The same for the two ends of a SIDR exchange. */
  private static final Set<String> RESOLUTIONS =
      Set.of("ADDR_RESOLVED ROUTE_RESOLVED ESTABLISHED ", "CONNECT_REQUEST ");

  private ConnectionChecker() {}

  /**
   * All is quiet, so no end is between states.
   *
   * @param heard no message can have been lost for good, so both ends know the same
   */
  static void checkSettled(ConnectionRecord record, boolean heard) {
    Connection end = record.fields().build();
    boolean up = end.getState() == Connection.State.ESTABLISHED;
    Broken.unless(up || record.isOver(), "%s stays %s", end.getName(), end.getState());
    if (!up) {
      return;
    }
    Connection peer = record.peer() == null ? null : record.peer().fields().build();
    Broken.unless(
        !heard || (peer != null && peer.getState() == end.getState()),
        "%s is established, but its peer is not",
        end.getName());
    Broken.unless(
        peer == null
            || (peer.getPeerPort() == end.getLocalPort()
                && peer.getPeerAddress().equals(end.getLocalAddress())
                && peer.getPeerConnection().equals(end.getName())),
        "%s and its peer disagree on who they are",
        end.getName());
  }

  /** InfiniBand pads private data with zeros. */
  static void checkPeerData(ConnectionRecord record, ByteString sent) {
    Broken.unless(
        record.fields().getPeerPrivateData().startsWith(sent),
        "%s has the wrong private data",
        record.name());
  }

  static void checkOver(ConnectionRecord record) {
    String events =
        record.fields().getCmEventsList().stream()
            .map(event -> event.getType() + " ")
            .collect(Collectors.joining());
    if (record.state() == Connection.State.RESOLVED) {
      Broken.unless(
          RESOLUTIONS.contains(events), "%s resolves after the events %s", record.name(), events);
      return;
    }
    Broken.unless(
        record.isOver()
            && HISTORY.matcher(events).matches()
            && events.contains("ESTABLISHED") == record.cameUp(),
        "%s ends as %s, after the events %s",
        record.name(),
        record.state(),
        events);
  }
}
