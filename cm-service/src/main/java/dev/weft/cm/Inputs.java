package dev.weft.cm;

import com.google.protobuf.ByteString;
import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.resource.Names;

/** The checks of a request that its proto cannot declare. */
final class Inputs {
  private Inputs() {}

  static void checkPeer(AdapterEntry adapter, AdapterEntry peer) {
    var transport = adapter.getModel().getTransport();
    if (transport != peer.getModel().getTransport()) {
      throw ApiException.invalidArgument(
              "TRANSPORT_MISMATCH",
              "%s speaks %s and %s speaks %s. Connect two adapters of one transport."
                  .formatted(
                      adapter.getName(), transport, peer.getName(), peer.getModel().getTransport()))
          .withErrno("EINVAL");
    }
    if (adapter.getOnHost() != peer.getOnHost()) {
      throw ApiException.invalidArgument(
              "HOST_ADDRESS_MISMATCH",
              "Of %s and %s, only one has a hostAddress. Connect two that have, or two that have not."
                  .formatted(adapter.getName(), peer.getName()))
          .withErrno("EHOSTUNREACH");
    }
    if (!adapter.getOnHost() && adapter.getFabricUid() != peer.getFabricUid()) {
      throw ApiException.invalidArgument(
              "FABRIC_MISMATCH",
              "%s and %s are in different fabrics. Connect two adapters of one fabric."
                  .formatted(adapter.getName(), peer.getName()))
          .withErrno("EHOSTUNREACH");
    }
  }

  static void checkPrivateData(ByteString data, int limit) {
    if (data.size() > limit) {
      throw ApiException.invalidArgument(
              "PRIVATE_DATA_TOO_LONG",
              "privateData has %d bytes, but on this transport this call carries at most %d."
                  .formatted(data.size(), limit))
          .withErrno("EINVAL");
    }
  }

  /** Returns the whole name of one of an adapter's QPs, or nothing if none was named. */
  static String qpName(AdapterEntry adapter, String nameOrId) {
    return nameOrId.isEmpty() ? "" : Names.qualify(adapter.getName() + "/qps", nameOrId);
  }
}
