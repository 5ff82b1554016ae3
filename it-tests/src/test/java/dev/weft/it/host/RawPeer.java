package dev.weft.it.host;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.weft.it.rig.End;
import dev.weft.it.rig.Linked;
import dev.weft.it.rig.Rest;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.zip.CRC32C;

/** A plain socket on loopback that speaks MPA by hand, sharing no code with Weft. */
record RawPeer(Socket socket) implements AutoCloseable {
  static RawPeer to(int port) throws IOException {
    return from(Linked.LOOPBACK, port);
  }

  static RawPeer from(String address, int port) throws IOException {
    var socket = new Socket(Linked.LOOPBACK, port, InetAddress.getByName(address), 0);
    socket.setTcpNoDelay(true);
    socket.setSoTimeout(60_000);
    return new RawPeer(socket);
  }

  /** A revision 1 request for CRCs, which claims this much private data and has none. */
  static byte[] request(int privateLength) {
    return ByteBuffer.allocate(20)
        .put("MPA ID Req Frame".getBytes(US_ASCII))
        .put((byte) 0x40)
        .put((byte) 1)
        .putShort((short) privateLength)
        .array();
  }

  /** The FPDU of a whole RDMA Write. */
  static byte[] write(long key, long address, byte[] payload) {
    int covered = (16 + payload.length + 3) & ~3;
    var fpdu = ByteBuffer.allocate(covered + 4).putShort((short) (14 + payload.length));
    fpdu.put((byte) 0xC1).put((byte) 0x40).putInt((int) key).putLong(address).put(payload);
    var crc = new CRC32C();
    crc.update(fpdu.array(), 0, covered);
    return fpdu.order(ByteOrder.LITTLE_ENDIAN).putInt(covered, (int) crc.getValue()).array();
  }

  RawPeer send(byte[] bytes) throws IOException {
    socket.getOutputStream().write(bytes);
    return this;
  }

  /** Finishes MPA's start-up, and says whether it was accepted. */
  boolean start() throws IOException {
    try {
      byte[] reply = send(request(0)).socket.getInputStream().readNBytes(20);
      return reply.length == 20 && (reply[16] & 0x20) == 0;
    } catch (SocketException reset) {
      return false;
    }
  }

  /** Finishes MPA's start-up, and returns Weft's end. */
  End establish(Rest rest, String adapter) throws IOException {
    assertThat(start()).isTrue();
    return await()
        .pollInterval(Duration.ofMillis(5))
        .until(
            () ->
                rest.list("connections?state=ESTABLISHED&adapter=" + adapter).stream()
                    .filter(each -> each.get("peerPort").asInt() == socket.getLocalPort())
                    .findAny(),
            found -> found.isPresent())
        .map(connection -> new End(rest, connection))
        .orElseThrow();
  }

  /** Returns all that comes before a FIN or a reset. It fails if neither comes. */
  byte[] readToEnd() throws IOException {
    var bytes = new ByteArrayOutputStream();
    try {
      socket.getInputStream().transferTo(bytes);
    } catch (SocketException reset) {
      assertThat(reset).hasMessageContaining("reset");
    }
    return bytes.toByteArray();
  }

  /** Reads 80 KiB a second until either end closes. */
  void readSlowly() {
    try {
      while (socket.getInputStream().readNBytes(8192).length > 0) {
        LockSupport.parkNanos(100_000_000);
      }
    } catch (IOException closed) {
      System.out.println("The slow reader stopped: " + closed.getMessage());
    }
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }
}
