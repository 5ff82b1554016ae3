package dev.weft.testing;

import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * Gives each test that takes a {@link Fabric} a new one on {@link Weft#shared}, and deletes it
 * afterwards.
 *
 * <pre>
 * &#64;Test &#64;WithFabric
 * void noticesACutCable(Fabric fabric) {
 *   fabric.cutCable("leaf0000", 5);
 * }
 * </pre>
 *
 * <p>The nearest annotation counts: the method's, its class's, or an enclosing class's. A test's
 * {@code BeforeEach} and {@code AfterEach} methods get that test's fabric. {@code BeforeAll} and
 * {@code AfterAll} get one that lasts as long as the class.
 */
@Target({ElementType.TYPE, ElementType.METHOD})
@Retention(RetentionPolicy.RUNTIME)
@Inherited
@ExtendWith(FabricExtension.class)
public @interface WithFabric {
  /** A fat tree of 32 hosts. Ports 1 to 4 of leaf0000 go to hosts, and 5 to 8 to spines. */
  String SMALL_FAT_TREE = "{'fatTree': {'radix': 8, 'hosts': 32}}";

  /** What to generate, as for {@link Weft#generate}. */
  String value() default SMALL_FAT_TREE;

  /** A topology to import instead: a resource, as the test class would name it, or else a file. */
  String topology() default "";
}
