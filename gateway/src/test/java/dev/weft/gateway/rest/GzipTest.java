package dev.weft.gateway.rest;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.Random;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.Test;

class GzipTest {
  @Test
  void piecesOfAnySizeComeBackInOrder() throws IOException {
    for (int seed = 0; seed < 12; seed++) {
      var random = new Random(seed);
      var plain = new ByteArrayOutputStream();
      var zipped = new ByteArrayOutputStream();
      var gzip = new Gzip(zipped);
      for (int i = 0; i < seed * seed; i++) {
        byte[] piece = new byte[random.nextInt(1 << random.nextInt(21))];
        if (random.nextBoolean()) {
          random.nextBytes(piece);
        } else {
          Arrays.fill(piece, (byte) i);
        }
        plain.writeBytes(piece);
        gzip.write(ByteString.copyFrom(piece));
      }
      gzip.finish();

      byte[] read =
          new GZIPInputStream(new ByteArrayInputStream(zipped.toByteArray())).readAllBytes();
      assertThat(Arrays.mismatch(read, plain.toByteArray())).as("seed %s", seed).isEqualTo(-1);
    }
  }
}
