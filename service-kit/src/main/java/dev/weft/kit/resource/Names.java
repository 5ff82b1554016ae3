package dev.weft.kit.resource;

import dev.weft.kit.error.ApiException;
import java.util.HexFormat;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Pattern;

/** Resource names such as {@code adapters/a/qps/17}, and the ids that end them. */
public final class Names {
  // All-digit ids are kept for those that Weft numbers, such as QPNs.
  private static final Pattern CHOSEN_ID =
      Pattern.compile("(?!\\d+$)[A-Za-z0-9][A-Za-z0-9._-]{0,62}");

  private static final Pattern PKEY = Pattern.compile("0[xX]\\p{XDigit}{1,4}");

  private Names() {}

  /** Returns an id that a user chose, if it is a legal one. */
  public static String checkId(String id) {
    if (!CHOSEN_ID.matcher(id).matches()) {
      throw ApiException.invalidArgument(
          "INVALID_ID",
          "The id \""
              + id
              + "\" is not allowed. Use 1 to 63 letters, digits, dots, hyphens and underscores,"
              + " starting with a letter or a digit, and not digits alone.");
    }
    return id;
  }

  /** Returns the chosen id, or if that is empty, the prefix and 64 random bits. */
  public static String chosenOrNewId(String id, String prefix) {
    return id.isEmpty()
        ? prefix + "-" + HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong())
        : checkId(id);
  }

  /**
   * Returns the id in a name, or a bare id as it is.
   *
   * @param collection such as {@code adapters} or {@code adapters/a/qps}
   */
  public static String idIn(String collection, String nameOrId) {
    boolean whole =
        nameOrId.startsWith("/", collection.length()) && nameOrId.startsWith(collection);
    String id = whole ? nameOrId.substring(collection.length() + 1) : nameOrId;
    if (id.isEmpty() || id.indexOf('/') >= 0) {
      throw ApiException.invalidArgument(
          "INVALID_NAME",
          "\"" + nameOrId + "\" is not a name of the form " + collection + "/{id}.");
    }
    return id;
  }

  /** Returns the whole name, given that or a bare id. */
  public static String qualify(String collection, String nameOrId) {
    return collection + "/" + idIn(collection, nameOrId);
  }

  /** Returns the top resource of a name: {@code adapters/a} of {@code adapters/a/qps/17}. */
  public static String root(String name) {
    int end = name.indexOf('/', name.indexOf('/') + 1);
    return end < 0 ? name : name.substring(0, end);
  }

  /** Formats a P_Key, or a partition's key, as {@code 0x12}. */
  public static String pkey(int pkey) {
    return "0x" + Integer.toHexString(pkey);
  }

  /** Returns the 15-bit key in a P_Key that a user wrote. */
  public static int parsePkey(String text) {
    int key = PKEY.matcher(text).matches() ? Integer.decode(text) & 0x7FFF : 0;
    if (key == 0) {
      throw ApiException.invalidArgument(
          "INVALID_PKEY",
          "\"" + text + "\" is not a pkey. Use 0x and hex digits, from 0x1 to 0x7fff.");
    }
    return key;
  }

  /** Formats a GUID as {@code 0x} and 16 digits. */
  public static String guid(long guid) {
    return "0x" + HexFormat.of().toHexDigits(guid);
  }
}
