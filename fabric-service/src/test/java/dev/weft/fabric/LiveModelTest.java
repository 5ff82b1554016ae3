package dev.weft.fabric;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.api.v1.Fabric.LinkLayer;
import dev.weft.api.v1.Fault;
import dev.weft.api.v1.Node;
import dev.weft.api.v1.Port;
import dev.weft.api.v1.Route;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Random edits and faults, beside a model made of maps. Ports are {@code guid/ports/number}. */
class LiveModelTest {
  private final Rig rig = new Rig();
  private final Lab lab = new Lab(rig, "lab");
  private final Map<String, Node> nodes = new TreeMap<>();
  private final Map<String, String> peers = new TreeMap<>();
  private final Map<String, Long> falls = new HashMap<>();
  private final List<Fault> faults = new ArrayList<>();
  private final Random random = new Random();

  @AfterEach
  void stop() {
    rig.close();
  }

  @ParameterizedTest(name = "{0}, seed {1}")
  @CsvSource({"INFINIBAND, 1", "INFINIBAND, 2", "ETHERNET, 3"})
  void theFabricAgreesWithTheModelAcrossRestarts(LinkLayer linkLayer, long seed) {
    random.setSeed(seed);
    rig.generate("lab", linkLayer, 4, 6);
    lab.nodes().forEach(node -> nodes.put(node.getGuid(), node));
    lab.cables().forEach(cable -> join(id(cable.getFabricPort()), id(cable.getPeerPort())));

    for (int step = 1; step <= 100; step++) {
      List<String> wereUp = ports().stream().filter(this::isUp).toList();
      act();
      wereUp.stream()
          .filter(port -> !isUp(port) && !isOff(nodeOf(port)))
          .forEach(port -> falls.merge(port, 1L, Long::sum));
      checkPorts(linkLayer);
      if (step % 10 == 0) {
        List<Object> before = everything();
        if (step % 50 == 0) {
          rig.restart();
          assertThat(everything()).isEqualTo(before);
        }
      }
    }
  }

  private void act() {
    List<String> cabled = List.copyOf(peers.keySet());
    List<String> free = new ArrayList<>(ports());
    free.removeAll(cabled);
    switch (random.nextInt(14)) {
      case 0, 1 -> {
        Node node =
            lab.addNode(
                random.nextBoolean()
                    ? "type: SWITCH port_count: 5"
                    : "type: CA port_count: 2 lmc: 1");
        nodes.put(node.getGuid(), node);
      }
      case 2 -> withOne(List.copyOf(nodes.keySet()), this::removeNode);
      case 3, 4, 5, 6 ->
          withOne(
              free,
              port ->
                  withOne(
                      free.stream().filter(other -> !other.equals(port)).toList(),
                      peer -> {
                        lab.addCable(port, peer, "");
                        join(port, peer);
                      }));
      case 7 ->
          withOne(
              cabled,
              port -> {
                lab.removeCable(port, false);
                unplug(port);
              });
      case 8 -> withOne(cabled, port -> faults.add(lab.inject(port, "link_down {}")));
      case 9 -> withOne(cabled, port -> faults.add(lab.inject(port, "degrade {width: '1X'}")));
      case 10 ->
          withOne(
              List.copyOf(nodes.keySet()),
              node -> {
                String kind = isSwitch(node) ? "dead_switch" : "vanished_host";
                faults.add(lab.inject("node: '%s' %s {}".formatted(node, kind)));
              });
      case 11, 12 ->
          withOne(
              faults,
              fault -> {
                lab.lift(fault);
                faults.remove(fault);
              });
      default -> {
        assertThat(lab.reset().getDeletedCount()).isEqualTo(faults.size());
        faults.clear();
      }
    }
  }

  private void checkPorts(LinkLayer linkLayer) {
    List<Port> shown = rig.ports("lab");
    assertThat(shown.stream().map(port -> id(port.getName())))
        .containsExactlyInAnyOrderElementsOf(ports());
    Map<Integer, String> lidOwners = new HashMap<>();
    for (Port port : shown) {
      String id = id(port.getName());
      boolean narrow = faults.stream().anyMatch(fault -> fault.hasDegrade() && isOn(fault, id));
      assertThat(
              List.of(
                  id(port.getPeer()), port.getWidth(), port.getCounters().getLinkDownedCounter()))
          .as(id)
          .isEqualTo(
              List.of(
                  peers.getOrDefault(id, ""),
                  !isUp(id) ? "" : narrow ? "1X" : "4X",
                  falls.getOrDefault(id, 0L)));
      String owner = isSwitch(nodeOf(id)) ? nodeOf(id) : id;
      boolean addressed = isSwitch(nodeOf(id)) || peers.containsKey(id);
      assertThat(port.getLid() != 0).isEqualTo(addressed && linkLayer == LinkLayer.INFINIBAND);
      for (int i = 0; port.getLid() != 0 && i < 1 << port.getLmc(); i++) {
        assertThat(lidOwners.computeIfAbsent(port.getLid() + i, _ -> owner)).isEqualTo(owner);
      }
    }
  }

  /**
   * All that the API shows. On the way, each pair of hosts must have a route if it is connected.
   */
  private List<Object> everything() {
    List<Object> all =
        new ArrayList<>(List.of(lab.nodes(), rig.ports("lab"), lab.cables(), lab.listFaults()));
    assertThat(lab.cables()).hasSize(peers.size() / 2);
    assertThat(lab.listFaults()).hasSameSizeAs(faults);
    Map<String, String> mainPorts = new TreeMap<>();
    peers.keySet().stream()
        .filter(port -> !isSwitch(nodeOf(port)))
        .forEach(port -> mainPorts.putIfAbsent(nodeOf(port), port));
    for (String from : mainPorts.values()) {
      Set<String> reached = new HashSet<>(Set.of(from));
      spread(from, reached);
      for (String to : mainPorts.values()) {
        Route route = rig.trace("lab", nodeOf(from), nodeOf(to));
        assertThat(route.getResult() == Route.Result.DELIVERED)
            .as("%s to %s: %s", from, to, route)
            .isEqualTo(reached.contains(to));
        all.add(route);
      }
    }
    return all;
  }

  private void spread(String port, Set<String> entered) {
    if (isUp(port) && entered.add(peers.get(port)) && isSwitch(nodeOf(peers.get(port)))) {
      portsOf(nodeOf(peers.get(port))).forEach(next -> spread(next, entered));
    }
  }

  private void removeNode(String node) {
    lab.removeNode(node, false);
    portsOf(node).stream().filter(peers::containsKey).forEach(this::unplug);
    faults.removeIf(fault -> id(fault.getNode()).equals(node));
    nodes.remove(node);
  }

  private void join(String port, String peer) {
    peers.put(port, peer);
    peers.put(peer, port);
  }

  private void unplug(String port) {
    faults.removeIf(fault -> isOn(fault, port));
    peers.remove(peers.remove(port));
  }

  private boolean isUp(String port) {
    return peers.containsKey(port)
        && !isOff(nodeOf(port))
        && !isOff(nodeOf(peers.get(port)))
        && faults.stream().noneMatch(fault -> fault.hasLinkDown() && isOn(fault, port));
  }

  private boolean isOn(Fault fault, String port) {
    String target = id(fault.getFabricPort());
    return target.equals(port) || target.equals(peers.get(port));
  }

  private boolean isOff(String node) {
    return faults.stream()
        .anyMatch(fault -> fault.getFabricPort().isEmpty() && id(fault.getNode()).equals(node));
  }

  private boolean isSwitch(String node) {
    return nodes.get(node).getType() == Node.Type.SWITCH;
  }

  private List<String> ports() {
    return nodes.keySet().stream().flatMap(node -> portsOf(node).stream()).toList();
  }

  private List<String> portsOf(String node) {
    return IntStream.rangeClosed(1, nodes.get(node).getPortCount())
        .mapToObj(number -> node + "/ports/" + number)
        .toList();
  }

  private <T> void withOne(List<T> choices, Consumer<T> action) {
    if (!choices.isEmpty()) {
      action.accept(choices.get(random.nextInt(choices.size())));
    }
  }

  private static String nodeOf(String port) {
    return port.substring(0, port.indexOf('/'));
  }

  private static String id(String name) {
    return name.replace("fabrics/lab/nodes/", "");
  }
}
