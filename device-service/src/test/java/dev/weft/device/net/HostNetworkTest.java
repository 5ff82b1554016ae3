package dev.weft.device.net;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weft.kit.resource.Ipv4;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Only the arithmetic: no socket is opened. */
class HostNetworkTest {
  @ParameterizedTest
  @CsvSource({
    "127.0.0.0/8, 127.255.0.9, true",
    "127.0.0.0/8, 128.0.0.1, false",
    "192.0.2.77/25, 192.0.2.127, true",
    "192.0.2.77/25, 192.0.2.128, false",
    "192.0.2.1/32, 192.0.2.1, true",
    "192.0.2.1/32, 192.0.2.0, false",
    "0.0.0.0/0, 198.17.255.255, true",
    "0.0.0.0/0, 198.20.0.0, true"
  })
  void allowsWhatIsInsideANetwork(String network, String address, boolean allowed) {
    assertThat(new HostNetwork(List.of(Cidr.parse(network))).allows(Ipv4.parse("", address)))
        .isEqualTo(allowed);
  }

  @ParameterizedTest
  @CsvSource({
    "198.18.0.1, only in Weft",
    "198.19.255.255, only in Weft",
    "0.0.0.0, one host",
    "224.0.0.1, one host",
    "255.255.255.255, one host"
  })
  void noNetworkAllowsAMadeUpAddressOrOneOfManyHosts(String address, String why) {
    var everywhere = new HostNetwork(List.of(Cidr.parse("0.0.0.0/0")));

    assertThatThrownBy(() -> everywhere.checkAllowed(Ipv4.parse("", address)))
        .hasMessageContaining(why);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "10.0.0.0", "10.0.0.0/33", "10.0.0/8", "::1/128", "localhost/8"})
  void refusesWhatIsNoNetwork(String text) {
    assertThatThrownBy(() -> Cidr.parse(text)).hasMessageContaining("not an IPv4 network");
  }
}
