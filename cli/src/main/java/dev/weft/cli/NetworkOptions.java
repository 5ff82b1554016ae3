package dev.weft.cli;

import dev.weft.device.net.Cidr;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/** Where a worker's real sockets may go. */
final class NetworkOptions {
  @Option(
      names = "--allow-network",
      paramLabel = "CIDR",
      converter = Network.class,
      description =
          "A network that adapters with a hostAddress may bind to, connect to and accept from."
              + " Repeat it for each one. Default: 127.0.0.0/8.")
  List<Cidr> given = new ArrayList<>();

  List<Cidr> allowed() {
    return given.isEmpty() ? List.of(Cidr.LOOPBACK) : given;
  }

  static final class Network implements ITypeConverter<Cidr> {
    @Override
    public Cidr convert(String text) {
      try {
        return Cidr.parse(text);
      } catch (IllegalArgumentException e) {
        throw new TypeConversionException(e.getMessage());
      }
    }
  }
}
