package dev.weft.gateway.rest;

import com.google.common.util.concurrent.Futures;
import com.google.protobuf.ByteString;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import java.util.HexFormat;
import java.util.Queue;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.zip.CRC32;
import java.util.zip.Deflater;

/**
 * One gzip member, deflated on several cores, because that is most of a large scrape's time. Each
 * block is deflated alone and ends on a byte boundary, so the blocks join into one stream.
 */
final class Gzip {
  private static final int BLOCK_BYTES = 512 << 10;
  private static final int MAX_PENDING = Math.min(8, Runtime.getRuntime().availableProcessors());
  private static final byte[] HEADER = HexFormat.of().parseHex("1f8b08000000000000ff");
  private static final byte[] EMPTY_LAST_BLOCK = {3, 0};

  private final OutputStream out;
  private final CRC32 crc = new CRC32();
  private final Queue<Future<ByteArrayOutputStream>> pending = new ArrayDeque<>();
  private ByteString block = ByteString.EMPTY;
  private int size; // Modulo 2^32, as in the trailer.

  Gzip(OutputStream out) throws IOException {
    this.out = out;
    out.write(HEADER);
  }

  void write(ByteString data) throws IOException {
    data.asReadOnlyByteBufferList().forEach(crc::update);
    size += data.size();
    block = block.concat(data);
    if (block.size() >= BLOCK_BYTES) {
      endBlock(MAX_PENDING);
    }
  }

  /** Without this, a reader sees that the stream was cut off. */
  void finish() throws IOException {
    endBlock(0);
    out.write(EMPTY_LAST_BLOCK);
    ByteBuffer trailer = ByteBuffer.allocate(2 * Integer.BYTES).order(ByteOrder.LITTLE_ENDIAN);
    out.write(trailer.putInt((int) crc.getValue()).putInt(size).array());
  }

  private void endBlock(int mayWait) throws IOException {
    ByteString whole = block;
    block = ByteString.EMPTY;
    var task = new FutureTask<>(() -> deflate(whole));
    Thread.startVirtualThread(task);
    pending.add(task);
    while (pending.size() > mayWait) {
      Futures.getUnchecked(pending.remove()).writeTo(out);
    }
  }

  private static ByteArrayOutputStream deflate(ByteString block) {
    var deflated = new ByteArrayOutputStream();
    byte[] room = new byte[32 << 10];
    try (var deflater = new Deflater(Deflater.BEST_SPEED, true)) {
      for (ByteBuffer piece : block.asReadOnlyByteBufferList()) {
        deflater.setInput(piece);
        int length;
        do {
          length = deflater.deflate(room, 0, room.length, Deflater.SYNC_FLUSH);
          deflated.write(room, 0, length);
        } while (length == room.length);
      }
    }
    return deflated;
  }
}
