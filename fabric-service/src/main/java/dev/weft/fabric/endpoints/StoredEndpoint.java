package dev.weft.fabric.endpoints;

import com.google.protobuf.ByteString;
import dev.weft.api.v1.Endpoint;
import dev.weft.fabric.registry.LiveFabric;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.resource.Names;
import org.jspecify.annotations.Nullable;

/**
 * What lasts of an endpoint.
 *
 * @param uid never reused, although a name may be
 * @param settings as the API shows it, with its defaults filled in, and without a state
 * @param password a UFM endpoint's
 * @param privateKey the certificate's, in PKCS #8, or empty
 */
public record StoredEndpoint(
    long uid,
    LiveFabric fabric,
    Endpoint settings,
    @Nullable Password password,
    ByteString privateKey) {

  public String name() {
    return settings.getName();
  }

  /** The refusal for an address that something else listens on. */
  public ApiException taken(String why) {
    return ApiException.alreadyExists(
        "ADDRESS_IN_USE",
        "Weft cannot listen on %s: %s. Choose another, or free it.".formatted(address(), why));
  }

  static String collection(LiveFabric fabric) {
    return fabric.name() + "/endpoints";
  }

  String id() {
    return Names.idIn(collection(fabric), name());
  }

  /** Where it listens, in words. No two endpoints have the same. */
  String address() {
    Endpoint.Mad mad = settings.getMad();
    if (settings.hasUfm()) {
      return "TCP port " + settings.getUfm().getPort();
    }
    return mad.hasUdpPort() ? "UDP port " + mad.getUdpPort() : "the socket " + mad.getSocketName();
  }
}
