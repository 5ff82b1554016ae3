package dev.weft.cli.host;

import dev.weft.kit.rpc.SecretFiles;
import dev.weft.kit.rpc.Trust;
import io.netty.handler.ssl.util.KeyManagerFactoryWrapper;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Path;
import java.security.Principal;
import java.security.PrivateKey;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.X509ExtendedKeyManager;
import javax.net.ssl.X509ExtendedTrustManager;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.ssl.DefaultSslBundleRegistry;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.boot.ssl.SslManagerBundle;
import org.springframework.boot.ssl.pem.PemSslStore;
import org.springframework.boot.ssl.pem.PemSslStoreBundle;

/**
 * The SSL bundle of a process's ports, kept in step with its files. Spring's own watcher would
 * renew only Tomcat's certificate, and would take up a new certificate before its key had been
 * written.
 */
public final class Tls {
  static final String BUNDLE = "weft";

  private static final Logger LOG = LoggerFactory.getLogger(Tls.class);
  private static final int CHECK_SECONDS = 2;

  private final Path certificateFile;
  private final Path keyFile;
  // A handshake asks for an alias, and then for its key, so a renewal in between must not lose it.
  private final Map<String, Identity> byAlias = new ConcurrentHashMap<>();
  private final DefaultSslBundleRegistry bundles;
  private volatile String alias = "0";
  private String problem = "";

  /** Reads and checks the files. */
  public Tls(Path certificateFile, Path keyFile) throws IOException {
    this.certificateFile = certificateFile;
    this.keyFile = keyFile;
    Identity first = Identity.read(certificateFile, keyFile);
    byAlias.put(alias, first);
    bundles = new DefaultSslBundleRegistry(BUNDLE, bundle(first));
  }

  /** For a process's calls to its own ports, by an address that its certificate need not name. */
  public Trust ownCertificate() {
    return new Trust(new Pinned(), null);
  }

  DefaultSslBundleRegistry bundles() {
    return bundles;
  }

  /** Takes up renewed files until it is closed. */
  AutoCloseable watch() {
    ScheduledExecutorService timer =
        Executors.newSingleThreadScheduledExecutor(Thread.ofVirtual().name("tls").factory());
    var _ =
        timer.scheduleWithFixedDelay(this::renew, CHECK_SECONDS, CHECK_SECONDS, TimeUnit.SECONDS);
    return timer;
  }

  private void renew() {
    try {
      String pem = SecretFiles.text(certificateFile);
      if (!Trust.certificates(certificateFile, pem).equals(identity(alias).chain())) {
        Identity renewed = Identity.read(certificateFile, keyFile);
        String next = String.valueOf(byAlias.size());
        byAlias.put(next, renewed);
        alias = next;
        bundles.updateBundle(BUNDLE, bundle(renewed));
        LOG.info("Took up a certificate that expires at {}", renewed.expiry());
      }
      problem = "";
    } catch (IOException | RuntimeException e) {
      if (!problem.equals(e.toString())) {
        problem = e.toString();
        LOG.warn("Keeping the old certificate, as the new one is unfit: {}", e.getMessage());
      }
    }
  }

  private Identity identity(String name) {
    return Objects.requireNonNull(byAlias.get(name));
  }

  /** Tomcat takes the stores of each new bundle, and gRPC the managers of the first. */
  private SslBundle bundle(Identity identity) {
    var stores = new PemSslStoreBundle(PemSslStore.of(identity.chain(), identity.key()), null);
    var managers =
        SslManagerBundle.of(
            new KeyManagerFactoryWrapper(new Newest()),
            SslManagerBundle.from(new Pinned()).getTrustManagerFactory());
    return SslBundle.of(stores, null, null, null, managers);
  }

  /** Gives each handshake the newest identity. */
  private final class Newest extends X509ExtendedKeyManager {
    @Override
    public @Nullable String chooseEngineServerAlias(
        String keyType, Principal @Nullable [] issuers, @Nullable SSLEngine engine) {
      return chooseServerAlias(keyType, issuers, null);
    }

    @Override
    public @Nullable String chooseServerAlias(
        String keyType, Principal @Nullable [] issuers, @Nullable Socket socket) {
      String newest = alias;
      return identity(newest).key().getAlgorithm().equals(keyType) ? newest : null;
    }

    @Override
    public X509Certificate[] getCertificateChain(String name) {
      return identity(name).chain().toArray(X509Certificate[]::new);
    }

    @Override
    public PrivateKey getPrivateKey(String name) {
      return identity(name).key();
    }

    @Override
    public String[] getServerAliases(String keyType, Principal[] issuers) {
      return new String[] {alias};
    }

    @Override
    public String @Nullable [] getClientAliases(String keyType, Principal[] issuers) {
      return null;
    }

    @Override
    public @Nullable String chooseClientAlias(String[] types, Principal[] issuers, Socket socket) {
      return null;
    }
  }

  /** Accepts only a certificate that this process has served. */
  private final class Pinned extends X509ExtendedTrustManager {
    @Override
    public void checkServerTrusted(X509Certificate[] chain, String type)
        throws CertificateException {
      if (byAlias.values().stream().noneMatch(own -> own.chain().getFirst().equals(chain[0]))) {
        throw new CertificateException("it is not this process's certificate");
      }
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String type, Socket socket)
        throws CertificateException {
      checkServerTrusted(chain, type);
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String type, SSLEngine engine)
        throws CertificateException {
      checkServerTrusted(chain, type);
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String type)
        throws CertificateException {
      checkServerTrusted(chain, type);
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String type, Socket socket)
        throws CertificateException {
      checkServerTrusted(chain, type);
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String type, SSLEngine engine)
        throws CertificateException {
      checkServerTrusted(chain, type);
    }

    @Override
    public X509Certificate[] getAcceptedIssuers() {
      return new X509Certificate[0];
    }
  }
}
