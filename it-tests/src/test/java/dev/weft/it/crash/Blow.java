package dev.weft.it.crash;

import static dev.weft.it.rig.Cluster.POSTGRES;

import dev.weft.it.rig.Cluster;
import dev.weft.it.rig.Link;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.UnaryOperator;

/** One harm to a process, or to the link between two. */
record Blow(Kind kind, List<String> victims) {
  enum Kind {
    KILL,
    PAUSE,
    RESET,
    SILENCE
  }

  private static final List<String> PROCESSES =
      List.of("gateway", "device", "device", "fabric", "fabric", "cm", "cm", POSTGRES, POSTGRES);

  private static final List<String> LINKS =
      List.of(
          "gateway fabric",
          "gateway cm",
          "gateway device",
          "cm fabric",
          "cm device",
          "device fabric",
          "device device",
          "fabric postgres",
          "cm postgres",
          "device postgres");

  /**
   * Draws the same numbers whatever the cluster's state, so that a seed gives the same blows.
   *
   * @param active gives the instance of a role that is active now
   */
  static Blow draw(Random random, Cluster cluster, UnaryOperator<String> active) {
    Kind kind =
        List.of(Kind.KILL, Kind.KILL, Kind.PAUSE, Kind.RESET, Kind.SILENCE).get(random.nextInt(5));
    List<String> choices = kind == Kind.KILL || kind == Kind.PAUSE ? PROCESSES : LINKS;
    List<String> victims = new ArrayList<>();
    for (String role : choices.get(random.nextInt(choices.size())).split(" ", -1)) {
      int dice = random.nextInt(6);
      List<String> names =
          new ArrayList<>(role.equals(POSTGRES) ? List.of(role) : cluster.names(role));
      names.removeAll(victims);
      if (role.equals("fabric") || role.equals("cm")) {
        String first = active.apply(role);
        names.removeIf(name -> name.equals(first) == (dice == 0)); // One time in six, the standby.
      }
      victims.add(names.get(dice % names.size()));
    }
    return new Blow(kind, victims);
  }

  void strike(Cluster cluster) {
    switch (kind) {
      case KILL -> cluster.kill(victims.getFirst());
      case PAUSE -> cluster.pause(victims.getFirst());
      case RESET -> links(cluster).forEach(Link::reset);
      case SILENCE -> links(cluster).forEach(Link::silence);
    }
  }

  void heal(Cluster cluster) {
    switch (kind) {
      case KILL -> cluster.start(victims.getFirst());
      case PAUSE -> cluster.resume(victims.getFirst());
      case RESET, SILENCE -> links(cluster).forEach(Link::heal);
    }
  }

  /** Only the loss of a worker, or of the way between two, may break a connection. */
  boolean hitsWorkers() {
    return victims.stream().map(Cluster::roleOf).allMatch("device"::equals);
  }

  /** Its row in the summary. */
  String title() {
    String role = Cluster.roleOf(victims.getFirst());
    return switch (kind) {
      case KILL -> "Kill " + role;
      case PAUSE -> "Pause " + role;
      case RESET -> "Reset a link";
      case SILENCE -> "Silence a link";
    };
  }

  @Override
  public String toString() {
    return kind + " " + String.join(" to ", victims);
  }

  private List<Link> links(Cluster cluster) {
    Link forth = cluster.link(victims.getFirst(), victims.getLast());
    return hitsWorkers()
        ? List.of(forth, cluster.link(victims.getLast(), victims.getFirst()))
        : List.of(forth);
  }
}
