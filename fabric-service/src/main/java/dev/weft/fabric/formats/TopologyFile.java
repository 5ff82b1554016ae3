package dev.weft.fabric.formats;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import dev.weft.fabric.topology.Topology;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.limit.Hold;
import dev.weft.kit.limit.Share;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.zip.GZIPInputStream;

/** A topology as read from a user's file, with what was odd in it. */
public record TopologyFile(Topology topology, List<String> warnings) {
  /** The largest file, as sent and once unzipped. */
  public static final int MAX_BYTES = 64 << 20;

  // The file is joined, made a string, and read into records.
  private static final int COPIES_OF_TEXT = 3;
  private static final int CHUNK_BYTES = 1 << 16;

  static final ByteString GZIP_MAGIC = ByteString.fromHex("1f8b");
  static final String DAMAGED_GZIP =
      "The gzip file is cut off or damaged. Send all of it, with curl --data-binary.";

  /** Reads a file, or refuses it with the line and the cause. */
  public static TopologyFile read(ByteString file) {
    try (var room = new Hold(Share.BODIES.budget(), file.size())) {
      ByteString plain = file.startsWith(GZIP_MAGIC) ? gunzip(file, room) : file;
      room.take((long) plain.size() * COPIES_OF_TEXT);
      var findings = new Findings();
      Topology topology = Assembler.assemble(Form.read(plain.toStringUtf8(), findings), findings);
      return new TopologyFile(topology, findings.warnings());
    }
  }

  private static ByteString gunzip(ByteString file, Hold room) {
    try (InputStream in = new GZIPInputStream(file.newInput(), CHUNK_BYTES)) {
      ByteString plain = ByteString.EMPTY;
      for (byte[] chunk = in.readNBytes(CHUNK_BYTES);
          chunk.length > 0;
          chunk = in.readNBytes(CHUNK_BYTES)) {
        room.take(chunk.length);
        plain = plain.concat(UnsafeByteOperations.unsafeWrap(chunk));
        if (plain.size() > MAX_BYTES) {
          throw ApiException.invalidArgument(
              "UPLOAD_TOO_LARGE",
              "Unzipped, the file is over the limit of " + (MAX_BYTES >> 20) + " MiB.");
        }
      }
      return plain;
    } catch (IOException e) {
      throw Findings.refusal(DAMAGED_GZIP);
    }
  }
}
