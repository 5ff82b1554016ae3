package dev.weft.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.JsonObject;
import java.net.URI;
import java.net.URLEncoder;
import org.jspecify.annotations.Nullable;

/**
 * One test's fabric. Closing it deletes it, with its adapters, faults and endpoints.
 *
 * <p>A path goes on from the fabric's name: {@code nodes}, {@code :export?format=slurm}, or empty
 * for the fabric itself. A node is a GUID or a unique description, such as {@code leaf0000}.
 */
public final class Fabric implements AutoCloseable {
  private final Weft weft;
  private final String name;
  private @Nullable Ufm ufm;
  private boolean closed;

  Fabric(Weft weft, JsonObject created) {
    this.weft = weft;
    this.name = nameOf(created);
  }

  /** The server, for its URL, token and gRPC target, and for calls outside this fabric. */
  public Weft weft() {
    return weft;
  }

  /** Such as {@code fabrics/test-3f2a…}. */
  public String name() {
    return name;
  }

  public JsonObject get(String path) {
    return weft.get(under(path));
  }

  /** Gets what is not JSON, such as {@code metrics}. */
  public String text(String path) {
    return weft.text(under(path));
  }

  public JsonObject post(String path, String json) {
    return weft.post(under(path), json);
  }

  public void delete(String path) {
    weft.delete(under(path));
  }

  /** Reads a port, with its {@code state}, {@code peer} and {@code counters}. */
  public JsonObject port(String node, int number) {
    return get("nodes/" + URLEncoder.encode(node, UTF_8).replace('+', ' ') + "/ports/" + number);
  }

  /** Takes down the cable in a port, and returns once the fabric is rerouted. */
  public Fault cutCable(String node, int port) {
    return inject("{'fabricPort': '%s', 'linkDown': {}}".formatted(nameOf(port(node, port))));
  }

  /** Injects any fault: {@code {'node': 'spine0000', 'deadSwitch': {}}}. */
  public Fault inject(String json) {
    return new Fault(weft, nameOf(post("faults", json)));
  }

  /** Attaches an adapter of a model, such as {@code ib}, to a free host, and returns its name. */
  public String addAdapter(String model) {
    var request = new JsonObject();
    request.addProperty("id", Weft.newId());
    request.addProperty("model", model);
    request.addProperty("fabric", name);
    return nameOf(weft.post("adapters", request));
  }

  /** Where Prometheus scrapes this fabric's ports. It must send {@link Weft#token}. */
  public URI metricsUrl() {
    return weft.urlOf(under("metrics"));
  }

  /** This fabric's UFM endpoint, which the first call opens under the id {@code ufm}. */
  public synchronized Ufm ufm() {
    if (ufm == null) {
      ufm = Ufm.open(this);
    }
    return ufm;
  }

  /** Deletes it once, because by a second call the name may be another's. */
  @Override
  public synchronized void close() {
    if (!closed) {
      weft.deleteIfThere(name + "?force=true");
      closed = true;
    }
  }

  @Override
  public String toString() {
    return name;
  }

  private String under(String path) {
    return path.isEmpty() || ":/?".indexOf(path.charAt(0)) >= 0 ? name + path : name + "/" + path;
  }

  private static String nameOf(JsonObject resource) {
    return resource.get("name").getAsString();
  }
}
