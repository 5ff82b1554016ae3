package dev.weft.device.amso1100;

import dev.weft.api.v1.ProbeAmso1100Request;
import dev.weft.device.verbs.ModelState;
import java.util.Objects;

/** What a probe looks at: the words at the start of the adapter window, and the BARs' sizes. */
record Card(String magic, int version, int ivn, int bar0Bytes, int bar2Bytes, int bar4Bytes) {
  static final Card SOUND = new Card("CEPHEUS", 4, 18, 16 << 10, 2 << 20, 256 << 20);
  private static final String KIND = "card";

  static Card of(ProbeAmso1100Request given) {
    return new Card(
        given.hasMagic() ? given.getMagic() : SOUND.magic,
        given.hasVersion() ? given.getVersion() : SOUND.version,
        given.hasIvn() ? given.getIvn() : SOUND.ivn,
        given.hasBar0Bytes() ? given.getBar0Bytes() : SOUND.bar0Bytes,
        given.hasBar2Bytes() ? given.getBar2Bytes() : SOUND.bar2Bytes,
        given.hasBar4Bytes() ? given.getBar4Bytes() : SOUND.bar4Bytes);
  }

  static boolean isIn(ModelState state) {
    return !state.ids(KIND).isEmpty();
  }

  static Card in(ModelState state) {
    return new Card(
        Objects.requireNonNull(state.get(KIND, "magic")),
        state.number(KIND, "version", 0),
        state.number(KIND, "ivn", 0),
        state.number(KIND, "bar0_bytes", 0),
        state.number(KIND, "bar2_bytes", 0),
        state.number(KIND, "bar4_bytes", 0));
  }

  void saveTo(ModelState state) {
    state.put(KIND, "magic", magic);
    state.put(KIND, "version", version);
    state.put(KIND, "ivn", ivn);
    state.put(KIND, "bar0_bytes", bar0Bytes);
    state.put(KIND, "bar2_bytes", bar2Bytes);
    state.put(KIND, "bar4_bytes", bar4Bytes);
  }

  int barBytes(int bar) {
    return switch (bar) {
      case 0 -> bar0Bytes;
      case 2 -> bar2Bytes;
      default -> bar4Bytes;
    };
  }
}
