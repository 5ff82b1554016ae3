package dev.weft.cli.warm;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.apache.commons.io.function.IOConsumer;
import org.springframework.util.FileSystemUtils;

/**
 * Where the launcher looks for the caches of one build on one Java. It appears whole or not at all.
 *
 * @param path named by the launcher, beside those of other builds
 * @param jar the build's main jar
 */
record AotFolder(Path path, Path jar) {
  private static final String LINK_TO_JAR = "jar";

  /** This process's own. */
  static AotFolder fromLauncher() throws IOException {
    String path = System.getProperty("weft.aot", "");
    if (path.isEmpty()) {
      throw new IOException(
          "no cache would be used: set HOME, and give Java no AOT or class sharing options");
    }
    return new AotFolder(
        Path.of(path).toAbsolutePath(), Path.of(System.getProperty("java.class.path")));
  }

  /** A cleaner of caches may take the files and leave the folder. */
  boolean exists() {
    return Files.exists(path.resolve("server.aot")) && Files.exists(path.resolve("client.aot"));
  }

  /** Unless the folder exists, has {@code maker} fill an empty one, and puts that in its place. */
  void fill(IOConsumer<Path> maker) throws IOException {
    if (exists()) {
      return;
    }
    Path parent = Files.createDirectories(path.resolveSibling(""));
    Files.setPosixFilePermissions(parent, PosixFilePermissions.fromString("rwx------"));
    try (var lock = FileChannel.open(parent.resolve("lock"), CREATE, WRITE);
        var _ = lock.lock()) {
      if (exists()) {
        return;
      }
      deleteOutdated(parent);
      Path partial = Files.createTempDirectory(parent, "partial-");
      try {
        maker.accept(partial);
        seal(partial);
        Files.move(partial, path, ATOMIC_MOVE);
      } finally {
        FileSystemUtils.deleteRecursively(partial);
      }
    }
  }

  private void seal(Path partial) throws IOException {
    try (var files = Files.newDirectoryStream(partial)) {
      for (Path file : files) {
        Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-------"));
        try (var channel = FileChannel.open(file, WRITE)) {
          channel.force(true);
        }
      }
    }
    Files.createSymbolicLink(partial.resolve(LINK_TO_JAR), jar);
  }

  /** Those of earlier builds in this jar's place, of builds that are gone, and unfinished ones. */
  private void deleteOutdated(Path parent) throws IOException {
    try (var others = Files.newDirectoryStream(parent, f -> Files.isDirectory(f, NOFOLLOW_LINKS))) {
      for (Path other : others) {
        Path itsJar = other.resolve(LINK_TO_JAR);
        if (!Files.exists(itsJar) || Files.isSameFile(itsJar, jar)) {
          FileSystemUtils.deleteRecursively(other);
        }
      }
    }
  }
}
