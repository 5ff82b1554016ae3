package dev.weft.gateway.ufm;

import static dev.weft.gateway.json.JsonWriter.object;

import com.google.common.base.Splitter;
import com.google.common.primitives.Longs;
import dev.weft.api.internal.v1.UfmDoorList;
import dev.weft.api.internal.v1.UfmQuery;
import dev.weft.api.internal.v1.UfmServiceGrpc;
import dev.weft.api.v1.Endpoint;
import dev.weft.gateway.rest.Query;
import dev.weft.gateway.rest.Routes;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.limit.Admission;
import io.grpc.Channel;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;

/** One request, read as leniently as UFM's clients need. */
final class Call {
  private static final String BY_PASSWORD = "ufmRest";
  private static final String BY_TOKEN = "ufmRestV3";
  private static final int DEADLINE_MINUTES = 5;

  final HttpServletResponse response;
  private final HttpServletRequest request;
  private final UfmDoorList.Door door;
  private final Channel fabricService;
  private final Admission room;
  private final List<String> segments;
  private final Map<String, String> query = new HashMap<>();

  Call(
      HttpServletRequest request,
      HttpServletResponse response,
      UfmDoorList.Door door,
      Channel fabricService,
      Admission room) {
    this.room = room;
    this.request = request;
    this.response = response;
    this.door = door;
    this.fabricService = fabricService;
    segments =
        Splitter.on('/')
            .omitEmptyStrings()
            .splitToStream(request.getRequestURI())
            .map(Routes::decode)
            .toList();
    if (segments.isEmpty() || !List.of(BY_PASSWORD, BY_TOKEN).contains(segments.getFirst())) {
      throw ApiException.notFound("NO_SUCH_PATH", "Paths start with /ufmRest or /ufmRestV3.");
    }
    Query.parameters(Objects.requireNonNullElse(request.getQueryString(), ""))
        .forEach(parameter -> query.put(parameter.getKey(), parameter.getValue()));
  }

  static ApiException invalid(String message) {
    return ApiException.invalidArgument("INVALID_REQUEST", message);
  }

  String method() {
    return request.getMethod();
  }

  String prefix() {
    return segments.getFirst();
  }

  boolean isByToken() {
    return prefix().equals(BY_TOKEN);
  }

  /** The segments after the prefix. */
  List<String> path() {
    return segments.subList(1, segments.size());
  }

  /** The number that ends the path. */
  long id() {
    return positive("The id", segments.getLast());
  }

  long door() {
    return door.getUid();
  }

  Endpoint.Ufm settings() {
    return door.getEndpoint().getUfm();
  }

  UfmQuery about(long id) {
    return UfmQuery.newBuilder().setDoor(door()).setId(id).build();
  }

  UfmServiceGrpc.UfmServiceBlockingStub fabric() {
    return UfmServiceGrpc.newBlockingStub(fabricService)
        .withDeadlineAfter(DEADLINE_MINUTES, TimeUnit.MINUTES);
  }

  Body body() {
    return Body.read(request, room);
  }

  /** A query parameter, or an empty string. */
  String parameter(String name) {
    return query.getOrDefault(name, "");
  }

  boolean flag(String name) {
    return switch (parameter(name).toLowerCase(Locale.ROOT)) {
      case "true" -> true;
      case "false", "" -> false;
      default -> throw invalid(name + " must be true or false.");
    };
  }

  /** A bare array, or if the query asks for a page, that page under {@code data}. */
  Object list(Stream<?> all) {
    if (!query.containsKey("page_number") && !query.containsKey("rpp")) {
      return all;
    }
    long page = positive("page_number", query.getOrDefault("page_number", "1"));
    long size = positive("rpp", query.getOrDefault("rpp", "1000"));
    // The totals are written after the data, by when they are known.
    var total = new AtomicLong();
    var pages = new AtomicLong();
    Stream<?> data =
        all.filter(
            _ -> {
              pages.set(total.getAndIncrement() / size + 1);
              return pages.get() == page;
            });
    return object("data", data, "total_resources", total, "num_of_pages", pages);
  }

  private static long positive(String what, String text) {
    Long number = Longs.tryParse(text);
    if (number == null || number < 1) {
      throw invalid("%s is \"%s\". Use a whole number from 1.".formatted(what, text));
    }
    return number;
  }
}
