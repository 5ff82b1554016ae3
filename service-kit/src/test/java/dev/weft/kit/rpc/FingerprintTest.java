package dev.weft.kit.rpc;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.api.v1.CreateEndpointRequest;
import dev.weft.api.v1.Endpoint;
import dev.weft.api.v1.EndpointServiceGrpc;
import org.junit.jupiter.api.Test;

class FingerprintTest {
  @Test
  void aRequestWithAPasswordIsSaltedAndStillToldFromAnother() {
    assertThat(fingerprint("key", "sesame"))
        .isEqualTo(fingerprint("key", "sesame"))
        .isNotEqualTo(fingerprint("key", "barley"))
        .isNotEqualTo(fingerprint("another key", "sesame"));
  }

  @Test
  void otherRequestsDoNotPayForThat() {
    assertThat(fingerprint("key", "")).isEqualTo(fingerprint("another key", ""));
  }

  private static byte[] fingerprint(String key, String password) {
    var ufm = Endpoint.Ufm.newBuilder().setUsername("admin").setPassword(password);
    return IdempotencyKeys.fingerprint(
        key,
        EndpointServiceGrpc.getCreateEndpointMethod(),
        CreateEndpointRequest.newBuilder().setUfm(ufm).build());
  }
}
