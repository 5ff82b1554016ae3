package dev.weft.kit.resource;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.TreeMap;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PageTest {
  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3, 4, 5})
  void whatExistsThroughoutIsListedOnceWhileOthersComeAndGo(long seed) {
    var random = new Random(seed);
    var all = new TreeMap<Long, Long>();
    random.longs(300, 0, 1_000).forEach(key -> all.put(key, key));
    var lasting = new TreeSet<>(all.keySet());
    List<Long> listed = new ArrayList<>();

    String token = "";
    do {
      Page<Long> page = Page.ofNumbers(all, _ -> true, "s", 1 + random.nextInt(9), token);
      listed.addAll(page.items());
      token = page.nextPageToken();
      long gone = random.nextLong(1_000);
      all.remove(gone);
      lasting.remove(gone);
      all.computeIfAbsent(random.nextLong(1_000), key -> key);
    } while (!token.isEmpty());

    assertThat(listed).isSorted().doesNotHaveDuplicates().containsAll(lasting);
  }

  @Test
  void theLastMatchEndsTheList() {
    var all = new TreeMap<String, String>();
    List.of("a", "b", "c", "d").forEach(id -> all.put(id, id));

    Page<String> first = Page.ofIds(all, id -> !id.equals("d"), "s", 2, "");
    Page<String> last = Page.ofIds(all, id -> !id.equals("d"), "s", 1, first.nextPageToken());

    assertThat(first.items()).containsExactly("a", "b");
    assertThat(last).isEqualTo(new Page<>(List.of("c"), ""));
  }

  @Test
  void sizesHaveADefaultAndACap() {
    Page<Integer> first = Page.ofIndexes(0, 50_000, _ -> true, "s", 0, "");
    Page<Integer> second =
        Page.ofIndexes(0, 50_000, _ -> true, "s", 1 << 30, first.nextPageToken());

    assertThat(first.items()).hasSize(1_000);
    assertThat(second.items()).hasSize(10_000).startsWith(1_000);
  }

  @Test
  void refusesJunkAndAnotherListsToken() {
    String other = Page.ofIndexes(0, 9, _ -> true, "other", 1, "").nextPageToken();
    for (String token : List.of(other, "%%%", "AAAA")) {
      assertThatThrownBy(() -> Page.ofIndexes(0, 9, _ -> true, "s", 1, token))
          .hasMessageContaining("pageToken");
    }
  }
}
