package dev.weft.cli.host;

import com.google.common.base.Throwables;
import com.google.common.net.InetAddresses;
import dev.weft.gateway.TomcatSetup;
import dev.weft.kit.limit.GrpcLimits;
import dev.weft.kit.rpc.Channels;
import io.grpc.BindableService;
import io.grpc.ServerServiceDefinition;
import jakarta.servlet.http.HttpServlet;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import org.apache.tomcat.util.threads.VirtualThreadExecutor;
import org.springframework.boot.Banner;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.ssl.SslAutoConfiguration;
import org.springframework.boot.grpc.server.autoconfigure.GrpcServerAutoConfiguration;
import org.springframework.boot.grpc.server.autoconfigure.GrpcServerExecutorProvider;
import org.springframework.boot.ssl.DefaultSslBundleRegistry;
import org.springframework.boot.tomcat.servlet.TomcatServletWebServerFactory;
import org.springframework.boot.web.server.Ssl;
import org.springframework.boot.web.server.servlet.ServletWebServerFactory;
import org.springframework.boot.web.server.servlet.context.AnnotationConfigServletWebServerApplicationContext;
import org.springframework.boot.web.servlet.ServletRegistrationBean;
import org.springframework.context.ApplicationContextException;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.core.env.MapPropertySource;
import org.springframework.grpc.server.ServerBuilderCustomizer;
import org.springframework.util.FileSystemUtils;

/** The process's one Spring context, which runs its HTTP and gRPC servers. */
@Configuration(proxyBeanMethods = false)
@ImportAutoConfiguration({SslAutoConfiguration.class, GrpcServerAutoConfiguration.class})
final class Ports {
  static ConfigurableApplicationContext open(
      Endpoints endpoints, HttpServlet servlet, List<ServerServiceDefinition> services)
      throws IOException {
    // Tomcat wants folders to start with, uses none here, and would leave its own behind.
    File scratch = Files.createTempDirectory("weft-tomcat-").toFile();
    try {
      return run(endpoints, servlet, services, scratch);
    } catch (ApplicationContextException e) {
      // Spring's own message names only a bean.
      throw new IOException("cannot open the ports: " + Throwables.getRootCause(e), e);
    } finally {
      FileSystemUtils.deleteRecursively(scratch);
    }
  }

  private static ConfigurableApplicationContext run(
      Endpoints endpoints,
      HttpServlet servlet,
      List<ServerServiceDefinition> services,
      File scratch)
      throws IOException {
    MapPropertySource grpcSettings = grpcSettings(endpoints);
    var application = new SpringApplication(Ports.class);
    application.setWebApplicationType(WebApplicationType.NONE);
    application.setApplicationContextFactory(
        _ -> new AnnotationConfigServletWebServerApplicationContext());
    application.setBannerMode(Banner.Mode.OFF);
    application.setRegisterShutdownHook(false);
    application.setLogStartupInfo(false); // It would read and verify every jar's manifest.
    // A user's own application.properties, in the current folder, is not meant for Weft.
    application.setDefaultProperties(Map.of("spring.config.location", "optional:classpath:/weft/"));
    application.addInitializers(
        (GenericApplicationContext context) -> {
          context.getEnvironment().getPropertySources().addFirst(grpcSettings);
          Tls tls = endpoints.security().tls();
          if (tls != null) {
            context.registerBean(DefaultSslBundleRegistry.class, tls::bundles);
            context
                .getEnvironment()
                .getPropertySources()
                .addFirst(
                    new MapPropertySource(
                        "tls", Map.of("spring.grpc.server.ssl.bundle", Tls.BUNDLE)));
          }
          context.registerBean(ServletWebServerFactory.class, () -> tomcat(endpoints, scratch));
          context.registerBean(
              ServletRegistrationBean.class, () -> new ServletRegistrationBean<>(servlet, "/*"));
          context.registerBean(
              GrpcServerExecutorProvider.class, () -> () -> Channels.VIRTUAL_THREADS);
          context.registerBean(ServerBuilderCustomizer.class, () -> GrpcLimits::install);
          for (ServerServiceDefinition service : services) {
            context.registerBean(
                service.getServiceDescriptor().getName(),
                BindableService.class,
                () -> () -> GrpcLimits.guard(service));
          }
        });
    return application.run();
  }

  private static MapPropertySource grpcSettings(Endpoints endpoints) throws IOException {
    // Spring binds to whatever the address's host name resolves to, so that name is made the
    // address itself. InetAddress strips one pair of brackets, and IPv6 needs to keep its own.
    InetAddress bind = endpoints.address();
    var literal =
        InetAddress.getByAddress("[" + InetAddresses.toUriString(bind) + "]", bind.getAddress());
    return new MapPropertySource(
        "weft",
        Map.of(
            "spring.grpc.server.address",
            literal,
            "spring.grpc.server.port",
            endpoints.grpcPort(),
            "spring.grpc.server.inbound.message.max-size",
            Channels.MAX_MESSAGE_BYTES + "B",
            "spring.grpc.server.keepalive.permit.time",
            Channels.KEEP_ALIVE_SECONDS / 2 + "s",
            // The drain has waited already, and streams between services never end by themselves.
            "spring.grpc.server.shutdown.grace-period",
            "0s"));
  }

  private static ServletWebServerFactory tomcat(Endpoints endpoints, File scratch) {
    var tomcat = new TomcatServletWebServerFactory(endpoints.httpPort());
    tomcat.setAddress(endpoints.address());
    Tls tls = endpoints.security().tls();
    if (tls != null) {
      tomcat.setSsl(Ssl.forBundle(Tls.BUNDLE));
      tomcat.setSslBundles(tls.bundles());
    }
    tomcat.setBaseDirectory(scratch);
    tomcat.setDocumentRoot(scratch);
    tomcat.addConnectorCustomizers(TomcatSetup::configure);
    tomcat.addProtocolHandlerCustomizers(
        http -> http.setExecutor(new VirtualThreadExecutor("http-")));
    return tomcat;
  }
}
