package dev.weft.it.cli;

import static dev.weft.it.cli.Run.weft;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** A small fat tree for each test, made and deleted by the command. */
abstract class WithFabric {
  final String lab = Run.newId();
  final String a = lab + "-a";
  final String b = lab + "-b";

  @BeforeEach
  void makeFabric() {
    assertThat(weft("fabric create fat-tree %s --radix 8 --hosts 16", lab).ok()).contains("16 CAs");
  }

  @AfterEach
  void deleteFabric() {
    weft("fabric delete %s --force", lab).ok();
  }

  /** Joins adapters a and b by a connection that is named as a is. */
  void connect(String options) {
    weft("adapter create %s %s", a, options).ok();
    weft("adapter create %s %s", b, options).ok();
    weft("connect listen %s 7471", b).ok();
    assertThat(weft("connect open %s %s 7471 --id %1$s", a, b).ok()).contains("ESTABLISHED");
  }
}
