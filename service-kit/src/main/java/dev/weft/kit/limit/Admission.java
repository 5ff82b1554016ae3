package dev.weft.kit.limit;

import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Message;
import java.io.ByteArrayOutputStream;
import java.util.function.IntFunction;

/** The room that one user's call takes, from its first byte to its last. */
public final class Admission implements AutoCloseable {
  /** A connection's buffers, and the stacks of the threads that serve it. */
  private static final int CALL_BYTES = 120 << 10;

  /** A body or an answer up to this size is part of its call. */
  public static final int SMALL_BYTES = 4 << 10;

  /** The chunks that are on their way, and being compressed. */
  private static final int DOWNLOAD_BYTES = 2 << 20;

  static final int CHUNK_BYTES = 64 << 10;

  // Text is held as bytes, as chars and as a string, and then decoded and copied.
  private static final int COPIES_OF_JSON = 6;
  static final int OBJECT_BYTES = 128;
  static final int VALUE_BYTES = 32;

  private final Hold call = Share.CALLS.hold();
  private final Hold stream = Share.STREAMS.hold();
  private final Hold bodies = Share.BODIES.hold();

  /** Admits a call, or throws RESOURCE_EXHAUSTED. */
  public Admission() {
    call.take(CALL_BYTES);
  }

  /** Says whether a request asks to wait, as a long poll does. */
  public static boolean waits(Message request) {
    FieldDescriptor timeout = request.getDescriptorForType().findFieldByName("timeout");
    return timeout != null && request.hasField(timeout);
  }

  /** Counts it as a stream from now on, so that those who wait never keep out those who do not. */
  public void stay() {
    stream.take(CALL_BYTES);
    call.close();
  }

  /** Makes room to send a file. */
  public void download() {
    bodies.take(DOWNLOAD_BYTES);
  }

  /** Makes room for JSON text, before it is read. */
  public void text(long length) {
    if (length > SMALL_BYTES) {
      bodies.take(length * COPIES_OF_JSON);
    }
  }

  /**
   * Reads JSON text of unknown length, making room as it comes, until it ends or is too long.
   *
   * @param body gives as many more bytes as it is asked for, unless it ends
   */
  public byte[] readText(IntFunction<byte[]> body, int maxBytes) {
    var text = new ByteArrayOutputStream();
    byte[] chunk;
    do {
      chunk = body.apply(CHUNK_BYTES);
      text(chunk.length);
      text.writeBytes(chunk);
    } while (chunk.length == CHUNK_BYTES && text.size() <= maxBytes);
    return text.toByteArray();
  }

  /** Makes room for what JSON text parses to, which for short values is far more than the text. */
  public void values(byte[] json) {
    if (json.length > SMALL_BYTES) {
      long bytes = 0;
      for (byte next : json) {
        bytes += next == '{' ? OBJECT_BYTES : next == ',' ? VALUE_BYTES : 0;
      }
      bodies.take(bytes);
    }
  }

  /**
   * Makes room to send an answer as JSON.
   *
   * @param repeatable nothing is lost if the caller has to ask again
   */
  public void answer(Message answer, boolean repeatable) {
    long length = answer.getSerializedSize();
    if (length > SMALL_BYTES) {
      if (repeatable) {
        bodies.take(length * COPIES_OF_JSON);
      } else {
        bodies.add(length * COPIES_OF_JSON);
      }
    }
  }

  @Override
  public void close() {
    call.close();
    stream.close();
    bodies.close();
  }
}
