package dev.weft.kit.rpc;

import com.google.api.HttpBody;
import com.google.protobuf.Any;
import com.google.protobuf.ByteString;
import com.google.protobuf.StringValue;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;

/** An answer that is streamed as {@link HttpBody} chunks, no faster than the caller reads them. */
public final class Download {
  /** The content type of Prometheus' text format. */
  public static final String PROMETHEUS_TEXT = "text/plain; version=0.0.4; charset=utf-8";

  private static final int CHUNK_BYTES = 64 * 1024;

  private final Outflow<HttpBody> call;
  private final OutputStream buffered = new BufferedOutputStream(new Chunks(), CHUNK_BYTES);
  private String contentType = "";
  private String fileName = "";

  /** Writes one answer. */
  @FunctionalInterface
  public interface Handler<Q> {
    void write(Q request, Download answer) throws IOException;
  }

  Download(Outflow<HttpBody> call) {
    this.call = call;
  }

  /** Begins the answer. Refuse a bad request before this. The stream need not be closed. */
  public OutputStream open(String contentType) {
    this.contentType = contentType;
    return buffered;
  }

  /** Like {@link #open}, for an answer that is to be saved. The name needs no quoting. */
  public OutputStream openFile(String contentType, String fileName) {
    this.fileName = fileName;
    return open(contentType);
  }

  void finish() throws IOException {
    buffered.flush();
    if (!contentType.isEmpty()) {
      send(ByteString.EMPTY); // An empty answer still has a type.
    }
  }

  private void send(ByteString data) throws IOException {
    HttpBody.Builder chunk = HttpBody.newBuilder().setContentType(contentType).setData(data);
    if (!fileName.isEmpty()) {
      chunk.addExtensions(Any.pack(StringValue.of(fileName)));
    }
    call.send(chunk.build());
    fileName = "";
    contentType = "";
  }

  private final class Chunks extends OutputStream {
    @Override
    public void write(int value) throws IOException {
      write(new byte[] {(byte) value});
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
      for (int done = 0; done < length; done += CHUNK_BYTES) {
        send(ByteString.copyFrom(bytes, offset + done, Math.min(CHUNK_BYTES, length - done)));
      }
    }
  }
}
