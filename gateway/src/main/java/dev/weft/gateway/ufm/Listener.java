package dev.weft.gateway.ufm;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.weft.api.internal.v1.UfmDoorList;
import dev.weft.gateway.rest.HttpSetup;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.UUID;
import org.apache.catalina.LifecycleException;
import org.apache.catalina.Valve;
import org.apache.catalina.connector.Connector;
import org.apache.catalina.core.StandardEngine;
import org.apache.catalina.core.StandardHost;
import org.apache.catalina.core.StandardServer;
import org.apache.catalina.core.StandardService;
import org.apache.coyote.http11.Http11NioProtocol;
import org.apache.tomcat.util.modeler.Registry;
import org.apache.tomcat.util.net.SSLHostConfig;
import org.apache.tomcat.util.net.SSLHostConfigCertificate;
import org.apache.tomcat.util.threads.VirtualThreadExecutor;
import org.slf4j.LoggerFactory;

/** One port. It is a Tomcat with no web application, and so with no files: a valve answers all. */
final class Listener implements AutoCloseable {
  private static final String HOST = "ufm";
  private static final String KEY_PASSWORD = "in-memory";
  // A URL may list the GUIDs or the hosts of a whole job.
  private static final int MAX_HEADER_BYTES = 64 << 10;
  private static final int MAX_CONNECTIONS = 1_024;

  static {
    // Spring does the same, and warns if a stored endpoint has started its Tomcat first.
    Registry.disableRegistry();
  }

  private final StandardServer server = new StandardServer();

  private Listener() {}

  static Listener open(InetAddress address, UfmDoorList.Door door, Valve answer)
      throws IOException, GeneralSecurityException, LifecycleException {
    var http = new Http11NioProtocol();
    var connector = new Connector(http);
    HttpSetup.configure(connector);
    connector.setPort(door.getEndpoint().getUfm().getPort());
    connector.setThrowOnFailure(true);
    http.setAddress(address);
    http.setExecutor(new VirtualThreadExecutor("ufm-"));
    http.setMaxHttpRequestHeaderSize(MAX_HEADER_BYTES);
    http.setMaxConnections(MAX_CONNECTIONS);
    if (door.getEndpoint().getUfm().getTls()) {
      http.setSSLEnabled(true);
      http.addSslHostConfig(tls(door));
      connector.setScheme("https");
    }

    var host = new StandardHost();
    host.setName(HOST);
    var engine = new StandardEngine();
    engine.setName("ufm-" + UUID.randomUUID());
    engine.setDefaultHost(HOST);
    engine.setBackgroundProcessorDelay(-1);
    engine.addChild(host);
    engine.getPipeline().setBasic(answer);
    var service = new StandardService();
    service.setName(engine.getName());
    service.setContainer(engine);
    service.addConnector(connector);

    var listener = new Listener();
    listener.server.setPort(-1);
    listener.server.setUtilityThreadsAsDaemon(true);
    listener.server.addService(service);
    try {
      // Tomcat would log a port that is taken, and leave threads behind.
      new ServerSocket(connector.getPort(), 1, address).close();
      listener.server.start();
    } catch (LifecycleException e) {
      listener.close();
      throw e;
    }
    return listener;
  }

  @Override
  public void close() {
    try {
      server.stop();
      server.destroy();
    } catch (LifecycleException e) {
      LoggerFactory.getLogger(Listener.class).warn("A UFM endpoint did not close cleanly", e);
    }
  }

  private static SSLHostConfig tls(UfmDoorList.Door door)
      throws IOException, GeneralSecurityException {
    byte[] pem = door.getEndpoint().getCertificate().getBytes(US_ASCII);
    Certificate certificate =
        CertificateFactory.getInstance("X.509").generateCertificate(new ByteArrayInputStream(pem));
    KeyStore keys = KeyStore.getInstance("PKCS12");
    keys.load(null, null);
    keys.setKeyEntry(
        HOST,
        KeyFactory.getInstance(certificate.getPublicKey().getAlgorithm())
            .generatePrivate(new PKCS8EncodedKeySpec(door.getPrivateKey().toByteArray())),
        KEY_PASSWORD.toCharArray(),
        new Certificate[] {certificate});
    var config = new SSLHostConfig();
    var identity = new SSLHostConfigCertificate(config, SSLHostConfigCertificate.Type.UNDEFINED);
    identity.setCertificateKeystore(keys);
    identity.setCertificateKeystorePassword(KEY_PASSWORD);
    config.addCertificate(identity);
    return config;
  }
}
