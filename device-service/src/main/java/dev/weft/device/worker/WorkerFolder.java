package dev.weft.device.worker;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.SYNC;
import static java.nio.file.StandardOpenOption.TRUNCATE_EXISTING;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.weft.kit.resource.Names;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** The numbered folder that a worker holds, and the identity that is stored there. */
public final class WorkerFolder implements AutoCloseable {
  // Closing any channel to a file drops the process's lock on it, so a held one is never opened.
  private static final Set<Path> HELD = ConcurrentHashMap.newKeySet();

  private final Path folder;
  private final FileChannel lock;
  private final String workerName;

  private WorkerFolder(Path folder, FileChannel lock) throws IOException {
    this.folder = folder;
    this.lock = lock;
    Path id = folder.resolve("id");
    if (!Files.exists(id)) {
      Path draft = folder.resolve("id.new");
      Files.writeString(
          draft, Names.chosenOrNewId("", "w"), CREATE, TRUNCATE_EXISTING, WRITE, SYNC);
      Files.move(draft, id, StandardCopyOption.ATOMIC_MOVE);
    }
    workerName = "workers/" + Files.readString(id).strip();
  }

  /** Locks the first folder that no other worker holds, making it if need be. */
  public static WorkerFolder lockFirstFree(Path dataFolder) throws IOException {
    Path root = Files.createDirectories(dataFolder).toRealPath();
    var ownerOnly =
        PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------"));
    for (int number = 1; ; number++) {
      Path folder = root.resolve(Integer.toString(number));
      Files.createDirectories(folder.resolve("regions"), ownerOnly);
      Files.createDirectories(folder.resolve("captures"), ownerOnly);
      if (HELD.add(folder)) {
        FileChannel channel = FileChannel.open(folder.resolve("lock"), CREATE, WRITE);
        if (channel.tryLock() != null) {
          return new WorkerFolder(folder, channel);
        }
        channel.close();
        HELD.remove(folder);
      }
    }
  }

  /** {@code workers/{id}}. */
  public String workerName() {
    return workerName;
  }

  public Path captures() {
    return folder.resolve("captures");
  }

  public Path regions() {
    return folder.resolve("regions");
  }

  @Override
  public void close() {
    try {
      lock.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } finally {
      HELD.remove(folder);
    }
  }
}
