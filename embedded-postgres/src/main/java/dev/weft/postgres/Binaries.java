package dev.weft.postgres;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Locale;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.apache.commons.io.file.PathUtils;
import org.tukaani.xz.XZInputStream;

/** The server's programs, unpacked once from the class path into the user's cache. */
final class Binaries {
  private Binaries() {}

  /** The class path resource that holds the programs for a value of os.name and os.arch. */
  static String archiveName(String os, String arch) {
    String system = os.toLowerCase(Locale.ROOT).startsWith("mac") ? "darwin" : "linux";
    return "postgres-" + system + "-" + (arch.equals("aarch64") ? "arm_64" : "x86_64") + ".txz";
  }

  /** Returns the folder of initdb, pg_ctl and postgres. */
  static synchronized Path unpack() throws IOException {
    String os = System.getProperty("os.name");
    String arch = System.getProperty("os.arch");
    String name = archiveName(os, arch);
    URL archive = Binaries.class.getResource("/" + name);
    if (archive == null) {
      throw new IOException(
          "this build has no PostgreSQL for " + os + " on " + arch + "; use --database URL");
    }
    Path cache = cacheFolder();
    // The archive's size tells one release from another.
    Path home = cache.resolve(name + "-" + archive.openConnection().getContentLengthLong());
    if (Files.exists(home)) {
      return home.resolve("bin"); // Without the lock, as an image's cache is read-only.
    }
    Files.createDirectories(cache);
    try (FileChannel lock =
            FileChannel.open(
                cache.resolve("lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
        var _ = lock.lock()) {
      if (!Files.exists(home)) {
        Path partial = cache.resolve("partial");
        if (Files.exists(partial)) {
          PathUtils.deleteDirectory(partial);
        }
        try (InputStream in = archive.openStream()) {
          extract(in, partial);
        }
        Files.move(partial, home, StandardCopyOption.ATOMIC_MOVE);
      }
    }
    return home.resolve("bin");
  }

  private static Path cacheFolder() {
    String xdg = System.getenv("XDG_CACHE_HOME");
    return xdg == null || xdg.isEmpty()
        ? Path.of(System.getProperty("user.home"), ".cache", "weft")
        : Path.of(xdg, "weft");
  }

  private static void extract(InputStream archive, Path folder) throws IOException {
    try (var tar = new TarArchiveInputStream(new XZInputStream(new BufferedInputStream(archive)))) {
      for (TarArchiveEntry entry; (entry = tar.getNextEntry()) != null; ) {
        Path path = entry.resolveIn(folder);
        PathUtils.createParentDirectories(path);
        if (entry.isSymbolicLink()) {
          Files.createSymbolicLink(path, Path.of(entry.getLinkName()));
        } else if (!entry.isDirectory()) {
          Files.copy(tar, path);
          Files.setPosixFilePermissions(path, PosixFilePermissions.fromString("rwxr-xr-x"));
        }
      }
    }
  }
}
