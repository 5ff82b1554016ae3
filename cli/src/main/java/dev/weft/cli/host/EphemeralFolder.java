package dev.weft.cli.host;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import org.slf4j.LoggerFactory;
import org.springframework.util.FileSystemUtils;

/**
 * A temporary folder that is locked while its process lives. If that is killed, the user's next
 * such folder clears it away.
 */
public final class EphemeralFolder implements AutoCloseable {
  private static final String PREFIX = "weft-ephemeral-";
  private static final String LOCK = "lock";
  private static final String DATA = "data";

  private final Path folder;
  private final FileChannel lock;

  public EphemeralFolder() throws IOException {
    folder = Files.createTempDirectory(PREFIX);
    // The file gets its name once it is locked, so nobody takes a new folder for an abandoned one.
    Path unnamed = folder.resolve("new");
    lock = FileChannel.open(unnamed, CREATE_NEW, WRITE);
    lock.lock();
    Files.move(unnamed, folder.resolve(LOCK));
    try (var siblings = Files.newDirectoryStream(folder.getParent(), PREFIX + "*")) {
      siblings.forEach(this::deleteIfAbandoned);
    }
  }

  public Path path() {
    return folder.resolve(DATA);
  }

  @Override
  public void close() throws IOException {
    try (lock) {
      delete(folder);
    }
  }

  private void deleteIfAbandoned(Path other) {
    try {
      if (other.equals(folder)
          || !Files.isDirectory(other, NOFOLLOW_LINKS)
          || !Files.getOwner(other, NOFOLLOW_LINKS).equals(Files.getOwner(folder))) {
        return;
      }
      try (var itsLock = FileChannel.open(other.resolve(LOCK), WRITE)) {
        if (itsLock.tryLock() != null) {
          delete(other);
        }
      }
    } catch (IOException e) {
      LoggerFactory.getLogger(EphemeralFolder.class).debug("Left {} alone", other, e);
    }
  }

  /** The lock goes last, so that another Weft can finish a deletion that was cut short. */
  private static void delete(Path folder) throws IOException {
    FileSystemUtils.deleteRecursively(folder.resolve(DATA));
    FileSystemUtils.deleteRecursively(folder);
  }
}
