package dev.weft.fabric;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.BindException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.concurrent.ThreadLocalRandom;

/** A client of a MAD socket over UDP. It shares no layout with the server. */
@SuppressWarnings("ByteBufferBackingArray") // Each buffer is a whole array.
final class MadClient implements AutoCloseable {
  static final int TIMED_OUT = 110;

  /** Where the MAD, and an SMP's or a PMA's data, start in a data message. */
  static final int MAD = 32;

  static final int DATA = MAD + 64;

  final DatagramSocket control = open();
  final DatagramSocket data = open();
  private final int port;
  int slot;

  MadClient(int port) throws IOException {
    this.port = port;
    control.connect(InetAddress.getLoopbackAddress(), port);
  }

  static MadClient connected(int port, String host) throws IOException {
    var client = new MadClient(port);
    if (!client.connect(host)) {
      client.close();
      throw new IOException("Refused");
    }
    return client;
  }

  boolean connect(String host) throws IOException {
    ByteBuffer request =
        controlMessage(1).putInt(16, data.getLocalPort()).put(28, host.getBytes(UTF_8));
    ByteBuffer reply = exchange(control, request).order(ByteOrder.nativeOrder());
    if (reply.getInt(8) == 0) {
      return false;
    }
    slot = reply.getInt(16);
    data.connect(InetAddress.getLoopbackAddress(), port + 1 + slot);
    return true;
  }

  ByteBuffer controlMessage(int type) {
    return ByteBuffer.allocate(80)
        .order(ByteOrder.nativeOrder())
        .putInt(0xDEADBEEF)
        .putInt(slot)
        .putInt(type);
  }

  /** A Get to a LID. */
  static ByteBuffer get(int managementClass, int lid, int attribute, int modifier) {
    return ByteBuffer.allocate(288)
        .putChar(0, (char) lid)
        .putLong(24, 256)
        .put(MAD, new byte[] {1, (byte) managementClass, (byte) (managementClass == 3 ? 2 : 1), 1})
        .putChar(MAD + 16, (char) attribute)
        .putInt(MAD + 20, modifier);
  }

  /** A Get of NodeInfo along a directed route. */
  static ByteBuffer nodeInfoAlong(int... ports) {
    ByteBuffer request =
        get(0x81, 0xFFFF, 0x11, 0).put(MAD + 7, (byte) ports.length).putInt(MAD + 32, -1);
    for (int hop = 0; hop < ports.length; hop++) {
      request.put(MAD + 129 + hop, (byte) ports[hop]);
    }
    return request;
  }

  ByteBuffer ask(ByteBuffer request) throws IOException {
    return exchange(data, request);
  }

  /** The transport's status if it is not 0, and otherwise the MAD's. */
  int status(ByteBuffer request) throws IOException {
    ByteBuffer reply = ask(request);
    return reply.getInt(16) != 0 ? reply.getInt(16) : reply.getChar(MAD + 4) & 0x7FFF;
  }

  static void send(DatagramSocket socket, byte[] bytes) throws IOException {
    socket.send(new DatagramPacket(bytes, bytes.length));
  }

  static ByteBuffer exchange(DatagramSocket socket, ByteBuffer request) throws IOException {
    send(socket, request.array());
    var reply = new DatagramPacket(new byte[512], 512);
    socket.receive(reply);
    return ByteBuffer.wrap(Arrays.copyOf(reply.getData(), reply.getLength()));
  }

  /** Ends as a killed program does, without a Disconnect. */
  @Override
  public void close() {
    control.close();
    data.close();
  }

  /** One below the ephemeral range, so that the slots' ports exist and are seldom taken. */
  static int freePort() throws IOException {
    int port = ThreadLocalRandom.current().nextInt(10_000, 30_000);
    try (var _ = new DatagramSocket(port, InetAddress.getLoopbackAddress())) {
      return port;
    } catch (BindException taken) {
      return freePort();
    }
  }

  private static DatagramSocket open() throws IOException {
    var socket = new DatagramSocket(0, InetAddress.getLoopbackAddress());
    socket.setSoTimeout(30_000);
    return socket;
  }
}
