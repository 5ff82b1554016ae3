package dev.weft.fabric.topology;

import dev.weft.api.v1.Node;

/** What a node says about itself. An id or a system image GUID that is not known is 0. */
public record NodeInfo(
    long guid,
    Node.Type type,
    int portCount,
    String description,
    long systemImageGuid,
    int vendorId,
    int deviceId) {

  /** A generated node, which is a system of its own and has no maker. */
  public static NodeInfo generated(long guid, Node.Type type, int portCount, String description) {
    return new NodeInfo(guid, type, portCount, description, guid, 0, 0);
  }

  NodeInfo removed() {
    return new NodeInfo(
        guid,
        Node.Type.TYPE_UNSPECIFIED,
        portCount,
        description,
        systemImageGuid,
        vendorId,
        deviceId);
  }

  boolean exists() {
    return type != Node.Type.TYPE_UNSPECIFIED;
  }
}
