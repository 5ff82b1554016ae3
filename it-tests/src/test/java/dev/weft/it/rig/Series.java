package dev.weft.it.rig;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Collectors;

/** One scrape: each value, under its series as written. */
public record Series(Map<String, Double> values) {
  public static Series scrape(Rest rest, String path) {
    Rest.Answer answer = rest.tryGet(path);
    assertThat(answer.status()).as(answer.body()).isEqualTo(200);
    return parse(answer.body());
  }

  public static Series parse(String text) {
    Map<String, Double> values = new HashMap<>();
    for (String line : text.lines().filter(each -> !each.startsWith("#")).toList()) {
      int space = line.lastIndexOf(' ');
      if (values.put(line.substring(0, space), Double.valueOf(line.substring(space))) != null) {
        throw new AssertionError("Given twice: " + line);
      }
    }
    return new Series(values);
  }

  /** The series whose text has all of the pieces. */
  public Map<String, Double> with(String... pieces) {
    return values.entrySet().stream()
        .filter(each -> Arrays.stream(pieces).allMatch(each.getKey()::contains))
        .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
  }

  /** The value of the only series whose text has all of the pieces. */
  public long one(String... pieces) {
    Map<String, Double> found = with(pieces);
    assertThat(found).as(String.join(" ", pieces)).hasSize(1);
    return found.values().iterator().next().longValue();
  }
}
