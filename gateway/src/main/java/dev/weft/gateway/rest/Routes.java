package dev.weft.gateway.rest;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import dev.weft.gateway.api.Endpoint;
import dev.weft.kit.error.ApiException;
import java.net.URLDecoder;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Finds the endpoints at a path. */
public final class Routes {
  private static final Splitter SLASHES = Splitter.on('/');

  private final Map<String, List<Endpoint>> byVerb;

  /**
   * The endpoints at one path, one for each method.
   *
   * @param segments the path, decoded and without its verb
   */
  record Match(List<Endpoint> endpoints, List<String> segments) {}

  Routes(List<Endpoint> endpoints) {
    byVerb = endpoints.stream().collect(Collectors.groupingBy(endpoint -> endpoint.path().verb()));
  }

  /** Matches a path as it was sent. It is split first, so an encoded slash stays in its id. */
  Match match(String method, String path) {
    int colon = path.lastIndexOf(':');
    boolean hasColon = colon > path.lastIndexOf('/');
    if (hasColon && colon + 1 < path.length()) {
      Match custom = find(path.substring(0, colon), path.substring(colon + 1));
      if (!custom.endpoints().isEmpty()) {
        return custom;
      }
    }
    // What follows the colon may be part of a node's description, or else it is an unknown verb.
    Match plain = find(path, "");
    if (plain.endpoints().stream()
        .noneMatch(endpoint -> !hasColon || endpoint.method().equals(method))) {
      throw noSuchPath(path);
    }
    return plain;
  }

  static ApiException noSuchPath(String path) {
    return ApiException.notFound(
        "NO_SUCH_PATH", "There is nothing at " + path + ". /openapi.json lists every call.");
  }

  /** Decodes a part of a query, where a plus is a space. */
  public static String decode(String text) {
    try {
      return URLDecoder.decode(text, UTF_8);
    } catch (IllegalArgumentException e) {
      throw ApiException.invalidArgument(
          "MALFORMED_URL", "\"" + text + "\" is not percent-encoded. Write a percent sign as %25.");
    }
  }

  private Match find(String path, String verb) {
    List<String> segments = new ArrayList<>();
    for (String segment : SLASHES.split(path.substring(1))) {
      segments.add(segment.indexOf('%') < 0 ? segment : decode(segment.replace("+", "%2B")));
    }
    List<Endpoint> fitting = new ArrayList<>();
    for (Endpoint endpoint : byVerb.getOrDefault(verb, List.of())) {
      if (endpoint.path().fits(segments)) {
        fitting.add(endpoint);
      }
    }
    return new Match(fitting, segments);
  }
}
