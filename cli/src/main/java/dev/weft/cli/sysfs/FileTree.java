package dev.weft.cli.sysfs;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import com.google.common.collect.Sets;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Keeps {@code class/infiniband} equal to a set of files. Each file, and each new folder with all
 * that is in it, arrives and leaves by one rename, so a reader sees nothing half made. A path is
 * listed before it is made, and only listed paths are replaced or removed.
 */
public final class FileTree implements AutoCloseable {
  private static final Pattern PLAIN_PATH = Pattern.compile("\\w[\\w.-]*(/\\w[\\w.-]*)*");

  private final Path root;
  private final Path stage;
  private final Path list;
  private final FileChannel lock;
  private final NavigableSet<String> ours = new TreeSet<>();
  private Map<String, String> shown = Map.of();

  public FileTree(Path folder) throws IOException {
    Path own = realFolder(folder.resolve(".weft-sysfs"));
    root = realFolder(realFolder(folder.resolve("class")).resolve("infiniband"));
    stage = own.resolve("stage");
    list = own.resolve("made");
    if (Files.exists(list)) {
      Files.readAllLines(list).stream().filter(PLAIN_PATH.asMatchPredicate()).forEach(ours::add);
    }
    lock = FileChannel.open(own.resolve("lock"), CREATE, WRITE, NOFOLLOW_LINKS);
    if (lock.tryLock() == null) {
      lock.close();
      throw new IOException("another weft sysfs keeps " + folder + ". Choose another folder.");
    }
  }

  public Path root() {
    return root;
  }

  /** Makes the tree hold these files, given by their paths under the root. */
  public void show(Map<String, String> files) throws IOException {
    NavigableSet<String> wanted = new TreeSet<>();
    files.keySet().forEach(file -> wanted.addAll(lineage(file)));
    for (String path : Sets.union(ours, wanted)) {
      Path at = root.resolve(path);
      if (Files.isSymbolicLink(at) || (!ours.contains(path) && exists(path))) {
        throw inTheWay(at);
      }
    }
    if (Files.exists(stage, NOFOLLOW_LINKS)) {
      MoreFiles.deleteRecursively(stage, RecursiveDeleteOption.ALLOW_INSECURE);
    }
    Files.createDirectory(stage);
    if (ours.addAll(wanted)) {
      saveList();
    }
    put(files);
    shown = files;
    remove(Sets.difference(ours, wanted).immutableCopy());
  }

  @Override
  public void close() throws IOException {
    lock.close();
  }

  private void put(Map<String, String> files) throws IOException {
    Set<String> moves = new TreeSet<>();
    for (Map.Entry<String, String> file : files.entrySet()) {
      String path = file.getKey();
      if (!file.getValue().equals(shown.get(path)) || !exists(path)) {
        Files.writeString(staged(path), file.getValue());
        moves.add(lineage(path).stream().filter(part -> !exists(part)).findFirst().orElse(path));
      }
    }
    for (String path : moves) {
      Files.move(stage.resolve(path), root.resolve(path), ATOMIC_MOVE);
    }
  }

  /** Takes folders before what they hold. One that holds another's file stays. */
  private void remove(Set<String> stale) throws IOException {
    for (String path : stale) {
      if (exists(path)) {
        try (Stream<Path> inside = Files.walk(root.resolve(path))) {
          if (inside.allMatch(each -> ours.contains(root.relativize(each).toString()))) {
            Files.move(root.resolve(path), staged(path), ATOMIC_MOVE);
          }
        }
      }
    }
    if (ours.removeIf(path -> stale.contains(path) && !exists(path))) {
      saveList();
    }
  }

  private void saveList() throws IOException {
    Files.move(Files.write(stage.resolve(".made"), ours), list, ATOMIC_MOVE);
  }

  private Path staged(String path) throws IOException {
    MoreFiles.createParentDirectories(stage.resolve(path));
    return stage.resolve(path);
  }

  private boolean exists(String path) {
    return Files.exists(root.resolve(path), NOFOLLOW_LINKS);
  }

  /** A link would lead the files out of the folder that was given. */
  private static Path realFolder(Path path) throws IOException {
    if (Files.isSymbolicLink(path)) {
      throw inTheWay(path);
    }
    return Files.createDirectories(path);
  }

  private static IOException inTheWay(Path path) {
    return new IOException(
        path + " was not made by weft sysfs. Move it, or choose another folder.");
  }

  /** A path's folders from the top down, and then the path. */
  private static List<String> lineage(String path) {
    int slash = path.lastIndexOf('/');
    return slash < 0
        ? List.of(path)
        : Stream.concat(lineage(path.substring(0, slash)).stream(), Stream.of(path)).toList();
  }
}
