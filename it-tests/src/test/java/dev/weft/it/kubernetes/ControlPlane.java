package dev.weft.it.kubernetes;

import static org.awaitility.Awaitility.await;

import dev.weft.it.rig.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyPairGenerator;
import java.security.NoSuchAlgorithmException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** etcd, kube-apiserver and the workloads' controllers, on loopback. It has no nodes. */
final class ControlPlane implements AutoCloseable {
  private final List<Program> programs = new ArrayList<>();
  private final Path folder;
  private final Map<String, String> environment;

  ControlPlane(Path folder) {
    this.folder = folder;
    // So kubectl never sees the cluster of whoever runs the tests.
    environment = Map.of("KUBECONFIG", folder + "/config", "KUBECACHEDIR", folder + "/cache");
  }

  void start() throws IOException, NoSuchAlgorithmException {
    int etcd = Program.freePorts();
    int api = Program.freePorts();
    writeCredentials(api);
    launch(
        """
        etcd --data-dir=etcd --listen-client-urls=http://127.0.0.1:%1$d
        --advertise-client-urls=http://127.0.0.1:%1$d --listen-peer-urls=http://127.0.0.1:%2$d
        --initial-advertise-peer-urls=http://127.0.0.1:%2$d
        --initial-cluster=default=http://127.0.0.1:%2$d
        """
            .formatted(etcd, etcd + 1));
    launch(
        """
        kube-apiserver --etcd-servers=http://127.0.0.1:%d --bind-address=127.0.0.1 --secure-port=%d
        --advertise-address=127.0.0.1 --endpoint-reconciler-type=none --cert-dir=certs
        --token-auth-file=tokens --authorization-mode=RBAC --service-cluster-ip-range=10.96.0.0/24
        --service-account-issuer=https://kubernetes.invalid --service-account-key-file=key.pem
        --service-account-signing-key-file=key.pem
        """
            .formatted(etcd, api));
    await()
        .atMost(Duration.ofMinutes(2))
        .pollInterval(Duration.ofMillis(500))
        .untilAsserted(() -> shell("kubectl get --raw /readyz").succeeded());
    launch(
        """
        kube-controller-manager --kubeconfig=config --secure-port=0 --leader-elect=false
        --controllers=deployment,replicaset,statefulset,disruption,serviceaccount
        """);
  }

  /** Runs lines of bash in the checkout, with kubectl set to this control plane. */
  Program shell(String lines) {
    return new Program(Program.ROOT, environment, List.of("bash", "-eo", "pipefail", "-c", lines));
  }

  /** Every object of a kind in Weft's namespace. */
  List<JsonNode> list(String kind) {
    String json = shell("kubectl -n weft get -o json " + kind).succeeded();
    return JsonMapper.shared().readTree(json).get("items").valueStream().toList();
  }

  @Override
  public void close() {
    programs.reversed().forEach(Program::kill);
  }

  private void launch(String command) {
    programs.add(new Program(folder, environment, List.of(command.strip().split("\\s+"))));
  }

  private void writeCredentials(int port) throws IOException, NoSuchAlgorithmException {
    byte[] key = KeyPairGenerator.getInstance("RSA").generateKeyPair().getPrivate().getEncoded();
    Files.writeString(
        folder.resolve("key.pem"),
        "-----BEGIN PRIVATE KEY-----\n%s\n-----END PRIVATE KEY-----\n"
            .formatted(Base64.getMimeEncoder().encodeToString(key)));
    var token = UUID.randomUUID();
    Files.writeString(folder.resolve("tokens"), token + ",admin,1,system:masters\n");
    Files.writeString(
        folder.resolve("config"),
        """
        apiVersion: v1
        kind: Config
        current-context: test
        contexts: [{name: test, context: {cluster: test, user: test}}]
        users: [{name: test, user: {token: %s}}]
        clusters:
          - name: test
            cluster: {server: "https://127.0.0.1:%d", certificate-authority: certs/apiserver.crt}
        """
            .formatted(token, port));
  }
}
