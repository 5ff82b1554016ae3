package dev.weft.cli.lab;

import dev.weft.kit.error.ApiException;
import java.nio.file.Path;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.yaml.snakeyaml.error.Mark;

/** What is wrong with a lab file. They are gathered, so that one run shows them all. */
final class Mistakes {
  private static final int MAX_SHOWN = 50;
  private static final int MAX_COMPARED_CHARS = 64;

  private record Mistake(int line, int column, String text) {}

  private final Path file;
  private final Set<Mistake> found = new LinkedHashSet<>();

  Mistakes(Path file) {
    this.file = file;
  }

  void add(Mark at, String text) {
    found.add(new Mistake(at.getLine() + 1, at.getColumn() + 1, text));
    if (found.size() >= MAX_SHOWN) {
      throw failure("There may be more. Nothing was changed.");
    }
  }

  /** Runs a check, and notes its refusal. */
  void check(Mark at, Runnable check) {
    try {
      check.run();
    } catch (ApiException e) {
      switch (e.code()) {
        case INVALID_ARGUMENT, NOT_FOUND, FAILED_PRECONDITION, RESOURCE_EXHAUSTED ->
            add(at, e.getMessage());
        default -> throw e;
      }
    }
  }

  static ApiException refusal(String text) {
    return ApiException.invalidArgument("INVALID_LAB", text);
  }

  void stopIfAny() {
    if (!found.isEmpty()) {
      throw failure("Nothing was changed.");
    }
  }

  /** Lists them as compilers do, which editors can follow. */
  RuntimeException failure(String outcome) {
    return new IllegalArgumentException(
        found.stream()
            .sorted(Comparator.comparingInt(Mistake::line).thenComparingInt(Mistake::column))
            .map(each -> "%s:%s:%s: %s".formatted(file, each.line, each.column, each.text))
            .collect(Collectors.joining("\n", file + " cannot be used.\n", "\n" + outcome)));
  }

  /** A sentence, after a space, with the name that is nearest or else a short list of them all. */
  static String hint(String given, Collection<String> names) {
    String wanted = plain(given);
    return names.stream()
        .filter(
            name ->
                distance(wanted, plain(name)) <= Math.max(1, wanted.length() / 3)
                    || (wanted.length() > 2 && plain(name).contains(wanted)))
        .min(
            Comparator.comparingInt(
                name -> plain(name).startsWith(wanted) ? 0 : distance(wanted, plain(name))))
        .map(name -> " Did you mean \"" + name + "\"?")
        .orElse(
            names.isEmpty() || names.size() > 16
                ? ""
                : " Choose from " + String.join(", ", names) + ".");
  }

  private static String plain(String name) {
    return name.substring(0, Math.min(name.length(), MAX_COMPARED_CHARS))
        .toLowerCase(Locale.ROOT)
        .replace("_", "");
  }

  /** The fewest insertions, deletions, changes and swaps of neighbours from one to the other. */
  private static int distance(String from, String to) {
    int[] older = {};
    int[] last = IntStream.rangeClosed(0, to.length()).toArray();
    for (int i = 0; i < from.length(); i++) {
      var row = new int[last.length];
      row[0] = i + 1;
      for (int j = 0; j < to.length(); j++) {
        int changed = last[j] + (from.charAt(i) == to.charAt(j) ? 0 : 1);
        row[j + 1] = Math.min(changed, Math.min(last[j + 1], row[j]) + 1);
        if (i > 0
            && j > 0
            && from.charAt(i) == to.charAt(j - 1)
            && from.charAt(i - 1) == to.charAt(j)) {
          row[j + 1] = Math.min(row[j + 1], older[j - 1] + 1);
        }
      }
      older = last;
      last = row;
    }
    return last[to.length()];
  }
}
