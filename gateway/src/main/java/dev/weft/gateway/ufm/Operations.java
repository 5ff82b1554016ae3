package dev.weft.gateway.ufm;

import static dev.weft.gateway.json.JsonWriter.object;

import com.google.common.base.Splitter;
import dev.weft.kit.error.ApiException;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** UFM's paths. A handler returns the JSON of its answer. */
final class Operations {
  /** The release whose quirks this dialect has. */
  private static final String RELEASE = "6.19.1-1";

  private static final String OPENSM_DEFAULT_KEY = "0x0000000000000001";

  private static final List<Operation> ALL =
      List.of(
          on("GET", "app/ufm_version", _ -> object("ufm_release_version", RELEASE)),
          on("GET", "app/smconf", _ -> smconf()),
          on("POST", "app/tokens", Operations::createToken),
          on("GET", "resources/pkeys", Pkeys::list),
          on("POST", "resources/pkeys", Pkeys::add),
          on("PUT", "resources/pkeys", Pkeys::replace),
          on("POST", "resources/pkeys/add", Pkeys::create),
          on("PUT", "resources/pkeys/qos_conf", Pkeys::setQos),
          on("POST", "resources/pkeys/hosts", Pkeys::addHosts),
          on("GET", "resources/pkeys/*", Pkeys::get),
          on("DELETE", "resources/pkeys/*", Pkeys::delete),
          on("DELETE", "resources/pkeys/*/guids/*", Pkeys::removeGuidsInPath),
          on("DELETE", "resources/pkeys/*/hosts/*", Pkeys::removeHosts),
          on("POST", "actions/remove_guids_from_pkey", Pkeys::removeGuids),
          on("GET", "resources/ports", Inventory::ports),
          on("GET", "resources/ports/*", Inventory::port),
          on("GET", "resources/systems", Inventory::systems),
          on("GET", "resources/systems/*", Inventory::system),
          on("GET", "resources/links", Inventory::links),
          on("GET", "app/events", Events::list),
          on("DELETE", "app/events/*", Events::delete),
          on("GET", "app/unhealthy_ports", Inventory::unhealthyPorts),
          on("PUT", "app/unhealthy_ports", Actions::markPorts),
          on("POST", "actions", Actions::start),
          on("GET", "jobs/*", Actions::job));

  private record Operation(String method, List<String> pattern, Function<Call, Object> handler) {
    boolean matches(List<String> path) {
      return path.size() == pattern.size()
          && IntStream.range(0, path.size())
              .allMatch(i -> pattern.get(i).equals("*") || pattern.get(i).equals(path.get(i)));
    }
  }

  private Operations() {}

  static Object run(Call call) {
    List<Operation> here = ALL.stream().filter(op -> op.matches(call.path())).toList();
    for (Operation operation : here) {
      if (operation.method.equals(call.method())) {
        return operation.handler.apply(call);
      }
    }
    if (here.isEmpty()) {
      throw ApiException.notFound(
          "NO_SUCH_PATH",
          "Weft does not have UFM's /%s. Its docs/ufm.md lists what it has."
              .formatted(String.join("/", call.path())));
    }
    String allowed = here.stream().map(Operation::method).collect(Collectors.joining(", "));
    call.response.setStatus(405);
    call.response.setHeader("Allow", allowed);
    return object("error", "This path takes " + allowed + ".");
  }

  private static Operation on(String method, String path, Function<Call, Object> handler) {
    return new Operation(method, Splitter.on('/').splitToList(path), handler);
  }

  private static Object createToken(Call call) {
    return object(
        "access_token", call.fabric().createToken(call.about(0)).getToken(),
        "username", call.settings().getUsername(),
        "revoked", false);
  }

  /** Weft checks no management key, which is how OpenSM's defaults read. */
  private static Object smconf() {
    return object(
        "subnet_prefix",
        "0xfe80000000000000",
        "m_key",
        "0x0000000000000000",
        "sm_key",
        OPENSM_DEFAULT_KEY,
        "sa_key",
        OPENSM_DEFAULT_KEY,
        "m_key_per_port",
        false);
  }
}
