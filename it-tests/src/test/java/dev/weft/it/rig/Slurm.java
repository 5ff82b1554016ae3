package dev.weft.it.rig;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Map;

/** Debian's slurmctld, on loopback and with no munge. */
public final class Slurm {
  private Slurm() {}

  /** Starts it on a topology.conf, and returns what {@code scontrol show topology} says. */
  public static String load(String topology, Collection<String> hosts, Path folder)
      throws IOException {
    // It binds either to every address or to that of the machine's name.
    InetAddress self = InetAddress.getLocalHost();
    assertThat(self.isLoopbackAddress()).as("%s is a loopback address", self).isTrue();
    int port = Program.freePorts();
    Files.writeString(folder.resolve("topology.conf"), topology);
    Path conf =
        Files.writeString(
            folder.resolve("slurm.conf"),
            """
            ClusterName=weft
            SlurmctldHost=localhost(%1$s)
            CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
            SlurmctldPort=%2$d
            SlurmdPort=%3$d
            SlurmUser=%4$s
            AuthType=auth/none
            CredType=cred/none
            MailProg=/bin/true
            MessageTimeout=60
            StateSaveLocation=%5$s
            SlurmctldPidFile=%5$s/pid
            TopologyPlugin=topology/tree
            NodeName=DEFAULT State=FUTURE
            """
                    .formatted(
                        self.getHostAddress(),
                        port,
                        port + 1,
                        System.getProperty("user.name"),
                        folder)
                + String.join(
                    "",
                    hosts.stream()
                        .map(host -> "NodeName=" + host + " NodeAddr=127.0.0.1\n")
                        .toList())
                + "PartitionName=all Nodes=ALL\n");
    Map<String, String> environment = Map.of("SLURM_CONF", conf.toString());
    try (var daemon =
        new Program(folder, environment, List.of("/usr/sbin/slurmctld", "-D", "-c"))) {
      daemon.awaitOutput("Running as primary controller");
      String shown =
          new Program(folder, environment, List.of("scontrol", "show", "topology")).succeeded();
      return shown + daemon.output();
    }
  }
}
