package dev.weft.kit.resource;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weft.kit.error.ApiException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * One page of a list. A token holds the last key served, so creates and deletes between pages never
 * repeat or skip another entry. It also holds the list's scope (its name and filters), so that one
 * list refuses another's tokens.
 */
public record Page<T>(List<T> items, String nextPageToken) {
  private static final int DEFAULT_SIZE = 1_000;
  private static final int MAX_SIZE = 10_000;

  /** Pages the values that pass a filter, in the order of their ids. */
  public static <T> Page<T> ofIds(
      NavigableMap<String, T> all, Predicate<T> filter, String scope, int size, String token) {
    var rest = token.isEmpty() ? all : all.tailMap(keyIn(token, scope, key -> key), false);
    return take(rest.entrySet().iterator(), filter, scope, size);
  }

  /** Pages the values that pass a filter, in the order of their numbers. */
  public static <T> Page<T> ofNumbers(
      NavigableMap<Long, T> all, Predicate<T> filter, String scope, int size, String token) {
    var rest = token.isEmpty() ? all : all.tailMap(keyIn(token, scope, Long::valueOf), false);
    return take(rest.entrySet().iterator(), filter, scope, size);
  }

  /** Pages the indexes that pass a filter, from {@code first} to below {@code limit}. */
  public static Page<Integer> ofIndexes(
      int first, int limit, Predicate<Integer> filter, String scope, int size, String token) {
    long next = token.isEmpty() ? first : keyIn(token, scope, Integer::parseUnsignedInt) + 1L;
    var rest =
        IntStream.range(Math.clamp(next, first, limit), limit).mapToObj(i -> Map.entry(i, i));
    return take(rest.iterator(), filter, scope, size);
  }

  /** How many entries a request's {@code pageSize} asks for. */
  public static int limit(int size) {
    return size <= 0 ? DEFAULT_SIZE : Math.min(size, MAX_SIZE);
  }

  /** Returns the items as the messages that a response holds. */
  public <R> List<R> map(Function<T, R> view) {
    return items.stream().map(view).toList();
  }

  private static <K, T> Page<T> take(
      Iterator<Map.Entry<K, T>> rest, Predicate<T> filter, String scope, int size) {
    int limit = limit(size);
    List<T> items = new ArrayList<>();
    Object lastKey = "";
    while (rest.hasNext()) {
      Map.Entry<K, T> next = rest.next();
      if (!filter.test(next.getValue())) {
        continue;
      }
      if (items.size() == limit) {
        byte[] token = (prefix(scope) + lastKey).getBytes(UTF_8);
        return new Page<>(items, Base64.getUrlEncoder().withoutPadding().encodeToString(token));
      }
      items.add(next.getValue());
      lastKey = next.getKey();
    }
    return new Page<>(items, "");
  }

  private static <K> K keyIn(String token, String scope, Function<String, K> parse) {
    try {
      String text = new String(Base64.getUrlDecoder().decode(token), UTF_8);
      if (text.startsWith(prefix(scope))) {
        return parse.apply(text.substring(prefix(scope).length()));
      }
    } catch (IllegalArgumentException e) {
      throw foreignToken();
    }
    throw foreignToken();
  }

  private static String prefix(String scope) {
    return Integer.toHexString(scope.hashCode()) + ":";
  }

  private static ApiException foreignToken() {
    return ApiException.invalidArgument(
        "INVALID_PAGE_TOKEN",
        "The pageToken is not from this list. Pass the previous page's nextPageToken, with the"
            + " same filters.");
  }
}
