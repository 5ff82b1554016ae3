package dev.weft.fabric.formats;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.ByteString;
import dev.weft.fabric.topology.Topology;
import dev.weft.kit.error.ApiException;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.zip.GZIPInputStream;

/** A topology as read from a user's file, with what was odd in it. */
public record TopologyFile(Topology topology, List<String> warnings) {
  /** The largest file, as sent and once unzipped. */
  public static final int MAX_BYTES = 64 << 20;

  static final ByteString GZIP_MAGIC = ByteString.fromHex("1f8b");
  static final String DAMAGED_GZIP =
      "The gzip file is cut off or damaged. Send all of it, with curl --data-binary.";

  /** Reads a file, or refuses it with the line and the cause. */
  public static TopologyFile read(ByteString file) {
    String text = file.startsWith(GZIP_MAGIC) ? gunzip(file) : file.toStringUtf8();
    var findings = new Findings();
    Topology topology = Assembler.assemble(Form.read(text, findings), findings);
    return new TopologyFile(topology, findings.warnings());
  }

  private static String gunzip(ByteString file) {
    try (InputStream in = new GZIPInputStream(file.newInput(), 1 << 16)) {
      byte[] bytes = in.readNBytes(MAX_BYTES + 1);
      if (bytes.length > MAX_BYTES) {
        throw ApiException.invalidArgument(
            "UPLOAD_TOO_LARGE",
            "Unzipped, the file is over the limit of " + (MAX_BYTES >> 20) + " MiB.");
      }
      return new String(bytes, UTF_8);
    } catch (IOException e) {
      throw Findings.refusal(DAMAGED_GZIP);
    }
  }
}
