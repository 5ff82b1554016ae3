package dev.weft.device.path;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class PeerWindowTest {
  private final PeerWindow window = new PeerWindow();

  @Test
  void sixteenSmallBurstsFillItAndAreNotBulk() {
    assertThat(fillWith(100)).isEqualTo(16);
    assertThat(window.carriesBulk()).isFalse();
  }

  @Test
  void manyPartlyFilledBurstsAreNotWidened() {
    assertThat(fillWith(32 << 10)).isEqualTo(16);
    assertThat(window.carriesBulk()).isFalse();
  }

  @Test
  void fourBurstsOfHalfAMebibyteFillItUntilOneIsBack() {
    assertThat(fillWith(512 << 10)).isEqualTo(4);
    assertThat(window.carriesBulk()).isTrue();

    assertThat(window.leave(512 << 10)).isFalse();

    assertThat(fillWith(512 << 10)).isEqualTo(1);
  }

  private int fillWith(long octets) {
    int bursts = 0;
    for (; !window.isFull(); bursts++) {
      window.enter(octets);
    }
    return bursts;
  }
}
