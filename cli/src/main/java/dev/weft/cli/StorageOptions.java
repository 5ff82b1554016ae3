package dev.weft.cli;

import dev.weft.cli.host.JdbcUrls;
import dev.weft.cli.host.ProcessList;
import dev.weft.kit.rpc.SecretFiles;
import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import org.springframework.util.unit.DataSize;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;

/** Where a process keeps its state. */
final class StorageOptions {
  @Option(
      names = "--data",
      paramLabel = "DIR",
      description = "The folder for what Weft keeps on disk. Default: ~/.local/share/weft.")
  @Nullable Path data;

  @Nullable String database;

  @Option(
      names = "--database",
      paramLabel = "URL",
      description = "A PostgreSQL database: postgresql://USER@HOST:PORT/NAME, or a JDBC URL.")
  void database(String url) {
    database = url;
    if (!JdbcUrls.mask(url).equals(url)) {
      ProcessList.hidePasswords();
    }
  }

  @Option(
      names = "--database-password-file",
      paramLabel = "FILE",
      description = "Holds the database's password, which then stays out of the process list.")
  @Nullable Path passwordFile;

  @Option(
      names = "--memory-quota",
      paramLabel = "SIZE",
      converter = Size.class,
      description = "The most registered memory on one worker, such as 512MB. Default: 64GB.")
  DataSize memoryQuota = DataSize.ofGigabytes(64);

  Path dataFolder() {
    if (data != null) {
      return data;
    }
    String xdg = System.getenv("XDG_DATA_HOME");
    return xdg == null || xdg.isEmpty()
        ? Path.of(System.getProperty("user.home"), ".local", "share", "weft")
        : Path.of(xdg, "weft");
  }

  /** Returns null if no database was named. */
  @Nullable String jdbcUrl() throws IOException {
    if (database == null) {
      return null;
    }
    return JdbcUrls.of(
        database,
        passwordFile == null
            ? null
            : SecretFiles.text(passwordFile).lines().findFirst().orElse(""));
  }

  static final class Size implements ITypeConverter<DataSize> {
    @Override
    public DataSize convert(String text) {
      DataSize size = DataSize.parse(text);
      if (size.isNegative()) {
        throw new IllegalArgumentException("a size cannot be negative");
      }
      return size;
    }
  }
}
