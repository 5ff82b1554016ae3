package dev.weft.wire;

import dev.weft.wire.bytes.Bytes;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** The captures of Linux's RDMA stack in the test resources. */
public final class Captures {
  private Captures() {}

  public static List<byte[]> framesIn(String capture) throws IOException {
    byte[] file;
    try (InputStream in = Captures.class.getResourceAsStream("/captures/" + capture + ".pcap")) {
      file = in.readAllBytes();
    }
    List<byte[]> frames = new ArrayList<>();
    for (int at = 24; at < file.length; at += 16 + frames.getLast().length) {
      frames.add(Arrays.copyOfRange(file, at + 16, at + 16 + Bytes.get32Le(file, at + 8)));
    }
    return frames;
  }
}
