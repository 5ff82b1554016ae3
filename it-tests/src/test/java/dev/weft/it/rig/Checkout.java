package dev.weft.it.rig;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;

/** What a fresh clone would hold if the working tree were committed. */
public final class Checkout {
  private Checkout() {}

  /**
   * As made under umask 077. Docker's cache goes by modes too, so images that are built from such
   * copies share one run of Maven.
   */
  public static Path copyForDockerTo(Path folder) throws IOException {
    new Program(copyTo(folder), Map.of(), List.of("chmod", "-R", "go=", ".")).succeeded();
    return folder;
  }

  private static Path copyTo(Path folder) throws IOException {
    var listing = List.of("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard");
    for (String file : new Program(Program.ROOT, Map.of(), listing).succeeded().split("\0", -1)) {
      if (Files.isRegularFile(Program.ROOT.resolve(file))) {
        Files.createDirectories(folder.resolve(file).getParent());
        Files.copy(
            Program.ROOT.resolve(file), folder.resolve(file), StandardCopyOption.COPY_ATTRIBUTES);
      }
    }
    return folder;
  }

  /** Commits the working tree in a scratch repository, and clones that. */
  public static Path cloneTo(Path folder, Path scratch) throws IOException {
    String script =
        """
        git init -q && git add -A
        git -c user.name=Test -c user.email=test@localhost -c commit.gpgsign=false commit -qm All
        git clone -q --no-hardlinks . "$0"
        """;
    new Program(copyTo(scratch), Map.of(), List.of("sh", "-ec", script, folder.toString()))
        .succeeded();
    return folder;
  }
}
