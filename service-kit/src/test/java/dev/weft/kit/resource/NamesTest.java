package dev.weft.kit.resource;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class NamesTest {
  @Test
  void aBareIdStandsForItsName() {
    assertThat(Names.qualify("adapters/a/cqs", "7")).isEqualTo("adapters/a/cqs/7");
    assertThat(Names.idIn("adapters/a/cqs", "adapters/a/cqs/7")).isEqualTo("7");
    assertThat(Names.root("adapters/a/cqs/7")).isEqualTo("adapters/a");
    assertThatThrownBy(() -> Names.idIn("adapters/a/cqs", "adapters/b/cqs/7"))
        .hasMessageContaining("adapters/a/cqs/{id}");
  }

  @ParameterizedTest
  @ValueSource(strings = {"17", "-", "..", "a/b", "a:b", "a b", "é", "a\n"})
  void refusesAnIdThatWouldNotSurviveAUrlOrIsWeftsToGive(String id) {
    assertThatThrownBy(() -> Names.checkId(id)).hasMessageContaining("is not allowed");
  }

  @Test
  void aMadeUpIdIsALegalOne() {
    assertThat(Names.checkId(Names.chosenOrNewId("", "c"))).matches("c-[0-9a-f]{16}");
    assertThat(Names.chosenOrNewId("3f-lab_1.x", "c")).isEqualTo("3f-lab_1.x");
  }
}
