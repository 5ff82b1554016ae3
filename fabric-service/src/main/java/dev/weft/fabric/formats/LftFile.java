package dev.weft.fabric.formats;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.ByteString;
import dev.weft.fabric.routing.ForwardingTables;
import dev.weft.fabric.topology.Topology;
import dev.weft.kit.error.ApiException;
import java.io.BufferedReader;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.util.List;
import java.util.zip.GZIPInputStream;

/** The tables of a user's {@code opensm-lfts.dump}, fitted to a fabric, with what did not match. */
public record LftFile(ForwardingTables tables, int tableCount, List<String> warnings) {
  /** The largest file as sent. The dump of 1,400 switches and 4,000 hosts zips to a third. */
  public static final int MAX_BYTES = 256 << 20;

  private static final long MAX_UNZIPPED_BYTES = 4L << 30;
  private static final int MAX_LINE_BYTES = 1 << 20;

  /** Reads a file, or refuses it with the line and the cause. It is never unzipped as a whole. */
  public static LftFile read(ByteString file, Topology topology) {
    var reader = new LftReader(topology);
    try (InputStream in =
            file.startsWith(TopologyFile.GZIP_MAGIC)
                ? new GZIPInputStream(file.newInput(), 1 << 16)
                : file.newInput();
        var lines = new BufferedReader(new InputStreamReader(new Bounded(in), UTF_8))) {
      for (String line; (line = lines.readLine()) != null; ) {
        reader.take(line);
      }
    } catch (IOException e) {
      throw refusal(TopologyFile.DAMAGED_GZIP);
    }
    return reader.finish();
  }

  static ApiException refusal(String message) {
    return ApiException.invalidArgument("INVALID_LFT_DUMP", message);
  }

  /** Refuses a file that unzips to more than can be read soon, or to a line too long to hold. */
  private static final class Bounded extends FilterInputStream {
    private long total;
    private int lineLength;

    Bounded(InputStream in) {
      super(in);
    }

    @Override
    public int read(byte[] bytes, int offset, int length) throws IOException {
      int count = super.read(bytes, offset, length);
      for (int i = offset; i < offset + count; i++) {
        lineLength = bytes[i] == '\n' || bytes[i] == '\r' ? 0 : lineLength + 1;
      }
      total += Math.max(count, 0);
      if (total > MAX_UNZIPPED_BYTES || lineLength > MAX_LINE_BYTES) {
        throw ApiException.invalidArgument(
            "UPLOAD_TOO_LARGE",
            "A dump may unzip to %s GiB, in lines of up to %s MiB. Send opensm-lfts.dump as it is."
                .formatted(MAX_UNZIPPED_BYTES >> 30, MAX_LINE_BYTES >> 20));
      }
      return count;
    }
  }
}
