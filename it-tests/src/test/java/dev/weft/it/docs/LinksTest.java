package dev.weft.it.docs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.it.rig.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** The links between the README, the changelog and the pages under docs. */
class LinksTest {
  private static final Path README = Program.ROOT.resolve("README.md");
  private static final Pattern LINK = Pattern.compile("]\\((?!https?:)([^)]+)\\)");

  @Test
  void everyLinkLeadsToAFileAndItsHeading() throws IOException {
    var pages = new ArrayList<>(manual());
    pages.addAll(List.of(README, Program.ROOT.resolve("CHANGELOG.md")));
    var broken = new ArrayList<String>();
    for (Path page : pages) {
      for (String link : linksOf(page)) {
        String[] parts = link.split("#", 2);
        Path target = parts[0].isEmpty() ? page : page.resolveSibling(parts[0]);
        if (!Files.exists(target) || (parts.length > 1 && !anchorsOf(target).contains(parts[1]))) {
          broken.add(page.getFileName() + ": " + link);
        }
      }
    }
    assertThat(broken).isEmpty();
  }

  @Test
  void theReadmeListsEveryPage() throws IOException {
    assertThat(linksOf(README))
        .containsAll(manual().stream().map(page -> "docs/" + page.getFileName()).toList());
  }

  private static List<Path> manual() throws IOException {
    try (var files = Files.list(Program.ROOT.resolve("docs"))) {
      return files.filter(file -> file.toString().endsWith(".md")).toList();
    }
  }

  private static List<String> linksOf(Path page) throws IOException {
    return LINK.matcher(prose(page)).results().map(link -> link.group(1)).toList();
  }

  /** As GitHub makes them from headings. */
  private static List<String> anchorsOf(Path page) throws IOException {
    return prose(page)
        .lines()
        .filter(line -> line.startsWith("#"))
        .map(
            line -> line.toLowerCase(Locale.ROOT).replaceAll("^#+ |[^\\w -]", "").replace(' ', '-'))
        .toList();
  }

  private static String prose(Path page) throws IOException {
    return Files.readString(page).replaceAll("(?s)```.*?```", "");
  }
}
