package dev.weft.testing;

import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolutionException;
import org.junit.jupiter.api.extension.ParameterResolver;
import org.junit.platform.commons.support.AnnotationSupport;

/** Does what {@link WithFabric} says, with calls that both JUnit 5 and JUnit 6 have. */
final class FabricExtension implements ParameterResolver, AfterEachCallback, AfterAllCallback {
  @Override
  public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
    return parameter.getParameter().getType() == Fabric.class;
  }

  @Override
  public Fabric resolveParameter(ParameterContext parameter, ExtensionContext context) {
    if (!(parameter.getDeclaringExecutable() instanceof Method)) {
      throw new ParameterResolutionException(
          "A constructor cannot take a Fabric, because JUnit would share it between tests. Take it"
              + " in the test, or in a @BeforeEach method.");
    }
    Fabric fabric = store(context).get(Fabric.class, Fabric.class);
    if (fabric == null) {
      fabric = make(nearestAnnotation(context), context.getRequiredTestClass());
      store(context).put(Fabric.class, fabric);
    }
    return fabric;
  }

  @Override
  public void afterEach(ExtensionContext context) {
    Fabric fabric = store(context).remove(Fabric.class, Fabric.class);
    if (fabric != null) {
      fabric.close();
    }
  }

  @Override
  public void afterAll(ExtensionContext context) {
    afterEach(context);
  }

  /** The id keeps a test from finding its class's fabric. */
  private static ExtensionContext.Store store(ExtensionContext context) {
    return context.getStore(
        ExtensionContext.Namespace.create(FabricExtension.class, context.getUniqueId()));
  }

  private static WithFabric nearestAnnotation(ExtensionContext context) {
    return AnnotationSupport.findAnnotation(context.getElement(), WithFabric.class)
        .orElseGet(() -> nearestAnnotation(context.getParent().orElseThrow()));
  }

  private static Fabric make(WithFabric wanted, Class<?> testClass) {
    String topology = wanted.topology();
    if (topology.isEmpty()) {
      return Weft.shared().generate(wanted.value());
    }
    if (!wanted.value().equals(WithFabric.SMALL_FAT_TREE)) {
      throw new ParameterResolutionException("@WithFabric takes a shape or a topology, not both.");
    }
    try (InputStream resource = testClass.getResourceAsStream(topology)) {
      byte[] file =
          resource != null ? resource.readAllBytes() : Files.readAllBytes(Path.of(topology));
      return Weft.shared().importTopology(file);
    } catch (IOException e) {
      throw new ParameterResolutionException(
          "The topology \"%s\" is no resource of %s, and %s cannot be read."
              .formatted(topology, testClass.getSimpleName(), Path.of(topology).toAbsolutePath()),
          e);
    }
  }
}
