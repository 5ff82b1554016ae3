package dev.weft.cli.host;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.util.FileSystemUtils;

/**
 * A temporary folder that is locked while its process lives. If that is killed, the user's next
 * such folder clears it away. The lock file holds the folder's name, which tells it from a copy and
 * from a folder that only looks like one.
 */
public final class EphemeralFolder implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(EphemeralFolder.class);
  private static final String PREFIX = "weft-ephemeral-";
  private static final String LOCK = "lock";
  private static final String DATA = "data";

  private final Path folder;
  private final FileChannel lock;

  public EphemeralFolder() throws IOException {
    this(Path.of(System.getProperty("java.io.tmpdir")));
  }

  EphemeralFolder(Path parent) throws IOException {
    folder = Files.createTempDirectory(parent, PREFIX);
    // The file gets its name once it is locked, so nobody takes a new folder for an abandoned one.
    Path unnamed = folder.resolve("new");
    lock = FileChannel.open(unnamed, CREATE_NEW, WRITE);
    lock.lock();
    lock.write(ByteBuffer.wrap(mark(folder)));
    Files.move(unnamed, folder.resolve(LOCK));
    try (var siblings = Files.newDirectoryStream(parent, PREFIX + "*")) {
      siblings.forEach(this::deleteIfAbandoned);
    } catch (AccessDeniedException e) {
      LOG.debug("{} may be written but not listed", parent, e);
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
          || !Files.getOwner(other, NOFOLLOW_LINKS).equals(Files.getOwner(folder))
          || !Files.isRegularFile(other.resolve(LOCK), NOFOLLOW_LINKS)) {
        return;
      }
      try (var itsLock = FileChannel.open(other.resolve(LOCK), READ, WRITE)) {
        byte[] mark = mark(other);
        if (itsLock.tryLock() != null
            && Arrays.equals(Channels.newInputStream(itsLock).readNBytes(mark.length + 1), mark)) {
          delete(other);
        }
      }
    } catch (IOException e) {
      LOG.debug("Left {} alone", other, e);
    }
  }

  private static byte[] mark(Path folder) {
    return folder.getFileName().toString().getBytes(UTF_8);
  }

  /** The lock goes last, so that another Weft can finish a deletion that was cut short. */
  private static void delete(Path folder) throws IOException {
    FileSystemUtils.deleteRecursively(folder.resolve(DATA));
    FileSystemUtils.deleteRecursively(folder);
  }
}
