package dev.weft.it;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.assignableTo;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.type;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.net.InetAddress;
import java.net.ProtocolException;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  private static final JavaClasses WEFT =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .withImportOption(location -> !location.contains("/dev/weft/api/"))
          .importPackages("dev.weft");

  @Test
  void onlyTheCommandImportsAService() {
    layeredArchitecture()
        .consideringOnlyDependenciesInLayers()
        .layer("cli")
        .definedBy("dev.weft.cli..")
        .layer("gateway")
        .definedBy("dev.weft.gateway..")
        .layer("cm")
        .definedBy("dev.weft.cm..")
        .layer("device")
        .definedBy("dev.weft.device..")
        .layer("fabric")
        .definedBy("dev.weft.fabric..")
        .layer("kit")
        .definedBy("dev.weft.kit..")
        .whereLayer("cli")
        .mayNotBeAccessedByAnyLayer()
        .whereLayer("gateway")
        .mayOnlyBeAccessedByLayers("cli")
        .whereLayer("cm")
        .mayOnlyBeAccessedByLayers("cli")
        .whereLayer("device")
        .mayOnlyBeAccessedByLayers("cli")
        .whereLayer("fabric")
        .mayOnlyBeAccessedByLayers("cli")
        .check(WEFT);
  }

  @Test
  void wireNeedsOnlyTheJdkAndDoesNoIo() {
    classes()
        .that()
        .resideInAPackage("dev.weft.wire..")
        .should()
        .onlyDependOnClassesThat(
            resideInAnyPackage(
                    "dev.weft.wire..",
                    "java.lang..",
                    "java.util..",
                    "java.nio",
                    "java.nio.charset",
                    "org.jspecify..")
                .or(type(ProtocolException.class))
                .or(assignableTo(InetAddress.class)))
        .check(WEFT);
  }

  @Test
  void protocolCoresDoNoIoAndAreToldTheTime() {
    noClasses()
        .that()
        .resideInAnyPackage(
            "..device.rc",
            "..device.tid",
            "..device.packet",
            "..device.unreliable",
            "..device.rdmap",
            "..cm.ib",
            "..cm.iwarp",
            "..cm.tid")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("io.grpc..", "java.sql..", "java.nio.file..", "java.nio.channels..")
        .orShould()
        .callMethod(System.class, "nanoTime")
        .orShould()
        .callMethod(System.class, "currentTimeMillis")
        .check(WEFT);
  }

  @Test
  void servicesKnowNothingOfHowTheyAreHosted() {
    noClasses()
        .that()
        .resideOutsideOfPackages("dev.weft.cli..", "dev.weft.gateway..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("org.springframework..", "jakarta.servlet..")
        .check(WEFT);
  }

  @Test
  void packagesHaveNoCycles() {
    slices().matching("dev.weft.(**)").should().beFreeOfCycles().check(WEFT);
  }
}
