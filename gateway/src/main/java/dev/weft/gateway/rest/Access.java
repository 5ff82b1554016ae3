package dev.weft.gateway.rest;

import com.google.rpc.Code;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.rpc.Token;
import jakarta.servlet.http.HttpServletRequest;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Decides who may call: the holder of the token, or with no token, this machine's own programs. */
final class Access {
  private static final Pattern LOOPBACK =
      Pattern.compile("(?i)(localhost|127(\\.(25[0-5]|2[0-4]\\d|1?\\d?\\d)){3}|\\[::1])(:\\d+)?");

  private final Token token;

  Access(Token token) {
    this.token = token;
  }

  /**
   * Throws unless a request may be served.
   *
   * @param open whether what it asks for needs no token
   */
  void check(HttpServletRequest request, boolean open) {
    if (!token.isSet()) {
      checkLocal(request.getHeader("Host"), request.getHeader("Origin"));
    } else if (!open) {
      token.check(request.getHeader("Authorization"));
    }
  }

  /** Guards a GET that has an effect. An image on another site could make it, with no Origin. */
  static void checkOwnSite(HttpServletRequest request) {
    String site = request.getHeader("Sec-Fetch-Site");
    if (site != null && !site.equals("same-origin") && !site.equals("none")) {
      throw ApiException.of(
          Code.PERMISSION_DENIED,
          "FOREIGN_ORIGIN",
          "This stream takes what it gives, so another site's page may not open it. Use curl, or Weft's own pages.");
    }
  }

  /**
   * A web page can reach loopback in two ways. If it rebinds its own name to 127.0.0.1, the Host
   * gives it away; if it calls localhost, the Origin does. Browsers always send a Host.
   */
  private static void checkLocal(@Nullable String host, @Nullable String origin) {
    if (host != null && !LOOPBACK.matcher(host).matches()) {
      throw ApiException.of(
          Code.PERMISSION_DENIED,
          "FOREIGN_HOST",
          "This Weft has no token, so it does not answer to the Host \"%s\". Call it as localhost, or give it a token."
              .formatted(host));
    }
    if (origin != null && !origin.equalsIgnoreCase("http://" + host)) {
      throw ApiException.of(
          Code.PERMISSION_DENIED,
          "FOREIGN_ORIGIN",
          "This Weft has no token, so it refuses calls from the Origin \"%s\". Use its own pages, or give it a token."
              .formatted(origin));
    }
  }
}
