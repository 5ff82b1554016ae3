package dev.weft.gateway.ufm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weft.kit.error.ApiException;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class HostRangesTest {
  @Test
  void expandsAsSlurmDoes() {
    assertThat(HostRanges.expand("login, r[1-2]g[09-10,7]"))
        .containsExactly("login", "r1g09", "r1g10", "r1g7", "r2g09", "r2g10", "r2g7");
  }

  @Test
  void aRepeatedHostCountsOnce() {
    assertThat(HostRanges.expand("n[1,1,1-2],n2")).containsExactly("n1", "n2");
  }

  @Test
  void refusesWhatIsMalformedOrTooMany() {
    for (String text :
        List.of(
            "", "a,,b", "a[", "a]", "a[]", "a[2-1]", "a[x]", "a[0-999999999]", "[1-999][1-999]")) {
      assertThatThrownBy(() -> HostRanges.expand(text), text).isInstanceOf(ApiException.class);
    }
  }

  @Test
  void anyTextGivesPlainNamesOrARefusal() {
    for (int seed = 0; seed < 5_000; seed++) {
      var text = new StringBuilder();
      new Random(seed).ints(seed % 12, 0, 7).forEach(i -> text.append("a01[]-,".charAt(i)));
      try {
        assertThat(HostRanges.expand(text.toString()))
            .as("seed %s", seed)
            .isNotEmpty()
            .allMatch(name -> name.matches("[a\\d-]+"));
      } catch (ApiException refusal) {
        assertThat(refusal.reason()).as("seed %s", seed).isEqualTo("INVALID_REQUEST");
      }
    }
  }
}
