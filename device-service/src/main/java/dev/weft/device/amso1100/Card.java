package dev.weft.device.amso1100;

import dev.weft.api.v1.ProbeAmso1100Request;

/** What a probe looks at: the words at the start of the adapter window, and the BARs' sizes. */
record Card(String magic, int version, int ivn, int bar0Bytes, int bar2Bytes, int bar4Bytes) {
  static final Card SOUND = new Card("CEPHEUS", 4, 18, 16 << 10, 2 << 20, 256 << 20);

  static Card of(ProbeAmso1100Request given) {
    return new Card(
        given.hasMagic() ? given.getMagic() : SOUND.magic,
        given.hasVersion() ? given.getVersion() : SOUND.version,
        given.hasIvn() ? given.getIvn() : SOUND.ivn,
        given.hasBar0Bytes() ? given.getBar0Bytes() : SOUND.bar0Bytes,
        given.hasBar2Bytes() ? given.getBar2Bytes() : SOUND.bar2Bytes,
        given.hasBar4Bytes() ? given.getBar4Bytes() : SOUND.bar4Bytes);
  }

  int barBytes(int bar) {
    return switch (bar) {
      case 0 -> bar0Bytes;
      case 2 -> bar2Bytes;
      default -> bar4Bytes;
    };
  }
}
