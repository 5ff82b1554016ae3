package dev.weft.cli.host;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLEncoder;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Turns the URL that psql takes into the one that the JDBC driver takes. */
public final class JdbcUrls {
  private static final Pattern URL =
      Pattern.compile(
          "(?:jdbc:)?postgres(?:ql)?://(?:(?<user>[^:@/?]*)(?::(?<password>[^/?]*))?@)?"
              + "(?<hosts>(?:[\\w.-]+|\\[[\\p{XDigit}:.]+])(?::\\d{1,5})?(?:,[\\w.:-]+)*)"
              + "(?:/(?<name>[^/?]*))?(?:\\?(?<query>.*))?");

  // Their matches may overlap, as a password in the query may hold an @.
  private static final List<Pattern> PASSWORDS =
      List.of(
          Pattern.compile("://[^:/\\x00]*:([^\\x00]*)@"),
          Pattern.compile("(?i)password=([^&\\x00]*)"));

  private JdbcUrls() {}

  /** Puts a star for each character of a URL's password. A NUL parts one text from the next. */
  public static String mask(String text) {
    char[] masked = text.toCharArray();
    PASSWORDS.stream()
        .flatMap(pattern -> pattern.matcher(text).results())
        .forEach(found -> Arrays.fill(masked, found.start(1), found.end(1), '*'));
    return new String(masked);
  }

  /** Takes either form. An error never quotes the URL, which may hold a password. */
  public static String of(String url, @Nullable String password) {
    Matcher parts = URL.matcher(url);
    if (!parts.matches()) {
      throw malformed();
    }
    var query = new StringJoiner("&", "?", "").setEmptyValue("");
    if (parts.group("query") != null) {
      query.add(parts.group("query"));
    }
    for (String field : new String[] {"user", "password"}) {
      if (parts.group(field) != null) {
        // Both are legal before the @, and mean something else in a query.
        query.add(field + "=" + parts.group(field).replace("+", "%2B").replace("&", "%26"));
      }
    }
    if (password != null) {
      query.add("password=" + URLEncoder.encode(password, UTF_8));
    }
    String name = parts.group("name") == null ? "" : parts.group("name");
    String jdbcUrl = "jdbc:postgresql://" + parts.group("hosts") + "/" + name + query;
    try {
      var _ = DriverManager.getDriver(jdbcUrl); // The pool's own refusal would quote the URL.
    } catch (SQLException e) {
      throw malformed();
    }
    return jdbcUrl;
  }

  private static IllegalArgumentException malformed() {
    return new IllegalArgumentException(
        "--database must look like postgresql://USER@HOST:PORT/NAME, with any /, ? or % in a"
            + " password percent-encoded");
  }
}
