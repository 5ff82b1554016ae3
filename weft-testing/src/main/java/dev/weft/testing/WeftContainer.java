package dev.weft.testing;

import java.net.URI;
import java.time.Duration;
import java.util.UUID;
import java.util.stream.IntStream;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.containers.wait.strategy.Wait;
import org.testcontainers.utility.DockerImageName;

/** Weft's all-in-one image, with a random token. Up to 16 of its fabrics can have a {@link Ufm}. */
public final class WeftContainer extends GenericContainer<WeftContainer> {
  private static final int HTTP_PORT = 8470;
  private static final int GRPC_PORT = 8471;

  private final String token = UUID.randomUUID().toString();
  private final UfmPorts ufmPorts = new UfmPorts(16, this::getMappedPort);

  /** Runs {@code weft:latest}, which must be built first: it is on no registry. */
  public WeftContainer() {
    this("weft:latest");
    withImagePullPolicy(image -> false);
  }

  public WeftContainer(String image) {
    super(DockerImageName.parse(image));
    addExposedPorts(HTTP_PORT, GRPC_PORT);
    addExposedPorts(IntStream.rangeClosed(UfmPorts.FIRST, ufmPorts.last()).toArray());
    addEnv("WEFT_TOKEN", token);
    setWaitStrategy(
        Wait.forHttp("/healthz").forPort(HTTP_PORT).withStartupTimeout(Duration.ofMinutes(3)));
  }

  /** The Weft inside, once the container has started. */
  public Weft weft() {
    URI url = URI.create("http://" + getHost() + ":" + getMappedPort(HTTP_PORT));
    return new Weft(url, token, getMappedPort(GRPC_PORT), ufmPorts);
  }

  /** Apart from {@link SharedWeft}, which must load without Testcontainers. */
  static Weft startForThisJvm(String image) {
    var container = image.isEmpty() ? new WeftContainer() : new WeftContainer(image);
    container.start();
    Runtime.getRuntime().addShutdownHook(new Thread(container::stop, "weft-stop"));
    return container.weft();
  }
}
