package dev.weft.it.kubernetes;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.it.rig.Program;
import dev.weft.it.rig.Rest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import tools.jackson.databind.JsonNode;

/**
 * Does a kubelet's job for one pod, with a process in place of the container. The pod's address is
 * one of loopback's, so its ports stay as they are, and its mounts are folders under a root.
 */
record Pod(JsonNode json, String address) {
  String app() {
    return json.at("/metadata/labels/app.kubernetes.io~1name").asString();
  }

  JsonNode container() {
    return json.at("/spec/containers/0");
  }

  boolean isSelectedBy(JsonNode labels) {
    JsonNode own = json.at("/metadata/labels");
    return !labels.isEmpty()
        && labels
            .propertyStream()
            .allMatch(label -> label.getValue().equals(own.get(label.getKey())));
  }

  int port(String name) {
    return named(container().get("ports"), name).get("containerPort").asInt();
  }

  Rest.Answer probe(String kind) {
    JsonNode get = container().get(kind).get("httpGet");
    return new Rest("http://" + address + ":" + port(get.get("port").asString()), Map.of())
        .tryGet(get.get("path").asString());
  }

  /** Starts the container's command line, after a last change to each argument. */
  Program start(Path root, JsonNode secret, Path hosts, UnaryOperator<String> adjust)
      throws IOException {
    for (JsonNode mount : container().get("volumeMounts")) {
      Path folder = Files.createDirectories(Path.of(root + mount.get("mountPath").asString()));
      JsonNode source =
          named(json.at("/spec/volumes"), mount.get("name").asString()).path("secret");
      for (JsonNode item : source.path("items")) {
        assertThat(source.get("secretName")).isEqualTo(secret.at("/metadata/name"));
        String value = secret.get("data").get(item.get("key").asString()).asString();
        Files.write(folder.resolve(item.get("path").asString()), Base64.getDecoder().decode(value));
      }
    }
    List<String> command = new ArrayList<>(List.of("./weft"));
    for (JsonNode argument : container().get("args")) {
      command.add(adjust.apply(moved(argument.asString(), root)));
    }
    Map<String, String> environment = new HashMap<>();
    container()
        .get("env")
        .forEach(
            each -> environment.put(each.get("name").asString(), each.get("value").asString()));
    String limit = container().at("/resources/limits/memory").asString().replace("i", "");
    environment.merge(
        "WEFT_JAVA_OPTS",
        " %s -XX:MaxRAM=%s -Djava.io.tmpdir=%s/tmp -Djdk.net.hosts.file=%s"
            .formatted(Program.QUICK_START, limit, root, hosts),
        String::concat);
    return new Program(Program.ROOT, environment, command);
  }

  private String moved(String argument, Path root) {
    String[] option = argument.split("=", 2);
    if (option.length == 2 && option[1].startsWith("/")) {
      assertThat(Path.of(root + option[1])).as("%s is mounted", argument).exists();
      return option[0] + "=" + root + option[1];
    }
    return argument.equals("--bind=0.0.0.0") ? "--bind=" + address : argument;
  }

  private static JsonNode named(JsonNode list, String name) {
    return list.valueStream()
        .filter(each -> each.get("name").asString().equals(name))
        .findFirst()
        .orElseThrow(() -> new AssertionError(name + " is not among " + list));
  }
}
