package dev.weft.fabric.endpoints;

import com.google.protobuf.ByteString;
import dev.weft.api.v1.CreateEndpointRequest;
import dev.weft.api.v1.Endpoint;
import dev.weft.api.v1.Fabric.LinkLayer;
import dev.weft.fabric.registry.LiveFabric;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.resource.Names;
import dev.weft.kit.resource.Times;
import java.time.Instant;
import java.util.Locale;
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

  /** Fills in the defaults and makes the secrets, or refuses the request. */
  static StoredEndpoint of(CreateEndpointRequest request, LiveFabric fabric, long uid) {
    if (fabric.linkLayer() == LinkLayer.ETHERNET) {
      throw ApiException.failedPrecondition(
          "WRONG_LINK_LAYER",
          fabric.name() + " is Ethernet, which has no subnet to manage. Choose another fabric.");
    }
    if (fabric.linkLayer() == LinkLayer.OMNI_PATH) {
      throw ApiException.failedPrecondition(
          "WRONG_LINK_LAYER",
          fabric.name()
              + " is Omni-Path, which neither UFM nor InfiniBand's MADs manage. Choose an InfiniBand fabric.");
    }
    String kind = request.getDoorCase().name().toLowerCase(Locale.ROOT);
    Instant now = Instant.now();
    Endpoint.Builder settings = named(fabric, Names.chosenOrNewId(request.getId(), kind), now);
    Endpoint.Ufm ufm = request.getUfm();
    if (request.hasUfm()) {
      settings.setUfm(ufm.toBuilder().clearPassword());
    } else if (request.getMad().getAddressCase() == Endpoint.Mad.AddressCase.ADDRESS_NOT_SET) {
      settings.setMad(request.getMad().toBuilder().setSocketName("sim"));
    } else {
      settings.setMad(request.getMad());
    }
    SelfSigned identity = ufm.getTls() ? SelfSigned.make(now) : SelfSigned.NONE;
    return new StoredEndpoint(
        uid,
        fabric,
        settings.setCertificate(identity.certificate()).build(),
        request.hasUfm() ? Password.of(ufm.getPassword()) : null,
        identity.privateKey());
  }

  static Endpoint.Builder named(LiveFabric fabric, String id, Instant created) {
    return Endpoint.newBuilder()
        .setName(Names.qualify(collection(fabric), id))
        .setCreateTime(Times.timestamp(created));
  }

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
