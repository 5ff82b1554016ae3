package dev.weft.fabric.topology;

import dev.weft.kit.error.ApiException;

/** Checks the fields of one generator's message, and fills in those left out. */
record Shapes(String message, String reason) {
  /** A field's value, or its default if it is 0. */
  int count(String field, int value, int fallback, int min, int max) {
    int count = value == 0 ? fallback : value;
    if (count < min || count > max) {
      throw refusal(field, "is %s. Use %s to %s.".formatted(count, min, max));
    }
    return count;
  }

  /** Refuses switches with too many ports. */
  void checkRadix(int ports) {
    if (ports > Topology.MAX_NODE_PORTS) {
      throw ApiException.invalidArgument(
          reason,
          "This %s needs %s ports on each switch, and the limit is 254. Use fewer hosts or cables on each."
              .formatted(message, ports));
    }
  }

  ApiException refusal(String field, String fault) {
    return ApiException.invalidArgument(reason, message + "." + field + " " + fault);
  }
}
