package dev.weft.fabric.counters;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.math.BigDecimal;
import java.math.BigInteger;

/** Writes Prometheus' text format, with no allocation for a sample. */
final class SeriesWriter {
  private static final int MAX_VALUE_BYTES = 21;

  private final OutputStream out;
  private final byte[] buffer = new byte[64 * 1024];
  private int length;
  private byte[] family = new byte[0];

  SeriesWriter(OutputStream out) {
    this.out = out;
  }

  /** Encodes a set of labels, given as name, value, name, value. */
  static byte[] labels(Object... pairs) {
    var text = new StringBuilder();
    for (int i = 0; i < pairs.length; i += 2) {
      String value = pairs[i + 1].toString();
      text.append(i == 0 ? '{' : ',')
          .append(pairs[i])
          .append("=\"")
          .append(value.replace("\\", "\\\\").replace("\"", "\\\"").replace("\n", "\\n"))
          .append('"');
    }
    return text.append("} ").toString().getBytes(UTF_8);
  }

  /** Starts the family that the next samples belong to. */
  void family(String name, String type, String help) throws IOException {
    flush();
    family = name.getBytes(UTF_8);
    append(
        ("# HELP " + name + " " + help + "\n# TYPE " + name + " " + type + "\n").getBytes(UTF_8));
  }

  /** Writes an unsigned count times its unit, which may need more than 64 bits. */
  void sample(byte[] labels, long count, int unit) throws IOException {
    if (count >= 0 && Math.multiplyHigh(count, unit) == 0 && count * unit >= 0) {
      sample(labels, count * unit);
    } else {
      begin(labels);
      var value = new BigInteger(Long.toUnsignedString(count)).multiply(BigInteger.valueOf(unit));
      append((value + "\n").getBytes(UTF_8));
    }
  }

  void sample(byte[] labels, long value) throws IOException {
    begin(labels);
    for (long rest = value; rest >= 10; rest /= 10) {
      length++;
    }
    int at = length++;
    long rest = value;
    do {
      buffer[at--] = (byte) ('0' + rest % 10);
      rest /= 10;
    } while (rest > 0);
    buffer[length++] = '\n';
  }

  void billionths(byte[] labels, long billionths) throws IOException {
    begin(labels);
    append(
        (BigDecimal.valueOf(billionths, 9).stripTrailingZeros().toPlainString() + "\n")
            .getBytes(UTF_8));
  }

  void flush() throws IOException {
    out.write(buffer, 0, length);
    length = 0;
  }

  private void begin(byte[] labels) throws IOException {
    if (length + family.length + labels.length + MAX_VALUE_BYTES > buffer.length) {
      flush();
    }
    append(family);
    append(labels);
  }

  private void append(byte[] bytes) {
    System.arraycopy(bytes, 0, buffer, length, bytes.length);
    length += bytes.length;
  }
}
