package dev.weft.cm.connection;

import java.util.Arrays;

/** The errors with which a connection can end, and their numbers on Linux. */
public enum Errno {
  EPERM(1),
  EIO(5),
  EAGAIN(11),
  ENOMEM(12),
  EACCES(13),
  EBUSY(16),
  ENODEV(19),
  EINVAL(22),
  EMFILE(24),
  ENOSYS(38),
  EPROTO(71),
  EADDRINUSE(98),
  EADDRNOTAVAIL(99),
  ENETDOWN(100),
  ENETUNREACH(101),
  ENETRESET(102),
  ECONNABORTED(103),
  ECONNRESET(104),
  ENOTCONN(107),
  ETIMEDOUT(110),
  ECONNREFUSED(111),
  EHOSTUNREACH(113);

  private final int number;

  Errno(int number) {
    this.number = number;
  }

  /** An adapter's refusal may name another error, or none. That counts as EIO. */
  static Errno named(String name) {
    return Arrays.stream(values()).filter(e -> e.name().equals(name)).findAny().orElse(EIO);
  }

  static Errno of(int number) {
    return Arrays.stream(values()).filter(e -> e.number == number).findAny().orElseThrow();
  }

  /** As the status of an RDMA CM event. */
  int status() {
    return -number;
  }
}
