package dev.weft.gateway.rest;

import com.google.common.hash.Hashing;
import com.google.common.io.Resources;
import dev.weft.kit.error.ApiException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.net.URL;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The dashboard's files and its libraries. They hold no data, so they need no token. */
final class Pages {
  /** No part can be {@code ..}, so nothing else on the class path is in reach. */
  private static final Pattern FILE =
      Pattern.compile("/(dashboard|webjars)(?:/\\w[\\w.-]*+)++(?<=\\.(html|js|css|svg))");

  private static final Map<String, String> TYPES =
      Map.of(
          "html", "text/html", "js", "text/javascript", "css", "text/css", "svg", "image/svg+xml");
  private static final String POLICY =
      "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

  private Pages() {}

  static boolean has(String path) {
    return path.equals("/") || FILE.matcher(path).matches();
  }

  static void serve(String path, HttpServletRequest request, HttpServletResponse response)
      throws IOException {
    Matcher file = FILE.matcher(path.equals("/") ? "/dashboard/index.html" : path);
    URL found = null;
    if (file.matches()) {
      String root = file.group(1).equals("webjars") ? "/META-INF/resources" : "";
      found = Pages.class.getResource(root + file.group());
    }
    if (found == null) {
      throw ApiException.notFound("FILE_NOT_FOUND", "The dashboard has no file " + path + ".");
    }
    response.setHeader("Content-Security-Policy", POLICY);
    response.setHeader("Cache-Control", "no-cache"); // An upgrade must not meet old modules.
    byte[] bytes = Resources.toByteArray(found);
    String tag = "\"" + Hashing.murmur3_128().hashBytes(bytes) + "\"";
    response.setHeader("ETag", tag);
    if (String.valueOf(request.getHeader("If-None-Match")).contains(tag)) {
      response.setStatus(HttpServletResponse.SC_NOT_MODIFIED);
    } else {
      Answers.send(response, TYPES.get(file.group(2)) + "; charset=utf-8", bytes);
    }
  }
}
