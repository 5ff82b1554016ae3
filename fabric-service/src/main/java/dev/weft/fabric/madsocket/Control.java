package dev.weft.fabric.madsocket;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.CharMatcher;
import dev.weft.fabric.agents.Agents;
import dev.weft.fabric.agents.Caller;
import dev.weft.fabric.topology.NodeInfo;
import dev.weft.kit.error.ApiException;
import dev.weft.wire.mad.Smp;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HashMap;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Answers control messages, which are in the machine's byte order: magic:32 slot:32 type:32
 * dataLength:32, and 64 bytes of data. An answer is the request with its data filled in.
 */
final class Control {
  private static final Logger LOG = LoggerFactory.getLogger(Control.class);

  private static final int LENGTH = 80;
  private static final int MAGIC = 0xDEADBEEF;
  private static final int SLOT = 4;
  private static final int TYPE = 8;
  private static final int DATA = 16;
  private static final int HOST = DATA + 12;
  private static final int HOST_LENGTH = 32;

  private static final int REFUSED = 0;
  private static final int CONNECT = 1;
  private static final int DISCONNECT = 2;
  private static final int VENDOR = 4;
  private static final int NODE_INFO = 7;
  private static final int PORT_INFO = 8;
  private static final int SET_IS_SM = 9;
  private static final int PKEYS = 10;

  private final Socket socket;
  private final Slots slots;
  private final Agents agents;
  private final MadMeters meters;

  /** By slot, who last connected. A client from before a restart must not end another's slot. */
  private final Map<Integer, Object> owners = new HashMap<>();

  // One byte more shows a datagram that is too long.
  private final ByteBuffer message =
      ByteBuffer.allocateDirect(LENGTH + 1).order(ByteOrder.nativeOrder());

  Control(Socket socket, Slots slots, Agents agents, MadMeters meters) {
    this.socket = socket;
    this.slots = slots;
    this.agents = agents;
    this.meters = meters;
  }

  /** Answers until the socket is closed. */
  void serve() {
    while (true) {
      try {
        if (!socket.receive(message)) {
          return;
        }
        if (message.limit() != LENGTH || message.getInt(0) != MAGIC) {
          meters.malformed.increment();
          continue;
        }
        if (!tryToGrant()) {
          meters.refused.increment();
          message.putInt(TYPE, REFUSED);
        }
        socket.send(message);
      } catch (IOException goneOrDeaf) {
        meters.undelivered.increment();
      }
    }
  }

  /** A client waits for ever for its answer, so a failure is a refusal. */
  private boolean tryToGrant() {
    try {
      return grant();
    } catch (RuntimeException e) {
      LOG.error("A control message was not served", e);
      return false;
    }
  }

  private boolean grant() {
    int type = message.getInt(TYPE);
    if (type == CONNECT) {
      return connect();
    }
    Client client = slots.get(message.getInt(SLOT));
    if (client == null || !socket.sender().equals(owners.get(message.getInt(SLOT)))) {
      return false;
    }
    switch (type) {
      case DISCONNECT -> slots.disconnect(client);
      case VENDOR -> {
        NodeInfo node = agents.nodeOf(client.caller());
        message.put(DATA, new byte[Smp.DATA_LENGTH]);
        message.putInt(DATA, node.vendorId()).putInt(DATA + Integer.BYTES, node.deviceId());
      }
      case NODE_INFO -> show(client, Smp.NodeInfo.ID);
      case PORT_INFO -> show(client, Smp.PortInfo.ID);
      case SET_IS_SM -> {
        return client.manage(message.getInt(DATA) != 0);
      }
      case PKEYS -> show(client, Smp.PKEY_TABLE);
      default -> {
        return false;
      }
    }
    return true;
  }

  private boolean connect() {
    byte[] field = new byte[HOST_LENGTH];
    message.get(HOST, field);
    String host = new String(field, UTF_8).split("\0", -1)[0];
    try {
      Caller caller = agents.attach(host);
      int slot = slots.connect(message.getInt(DATA), caller);
      owners.put(slot, socket.sender());
      byte[] described = agents.ownAttribute(caller, Smp.NODE_DESCRIPTION);
      described[Smp.DATA + HOST_LENGTH - 1] = 0;
      message.putInt(DATA, slot).put(HOST, described, Smp.DATA, HOST_LENGTH);
      return true;
    } catch (IOException | ApiException e) {
      // The protocol has no room for a reason.
      LOG.info(
          "A MAD client was refused: {}", CharMatcher.javaIsoControl().removeFrom(e.toString()));
      return false;
    }
  }

  private void show(Client client, int attribute) {
    message.put(DATA, agents.ownAttribute(client.caller(), attribute), Smp.DATA, Smp.DATA_LENGTH);
  }
}
