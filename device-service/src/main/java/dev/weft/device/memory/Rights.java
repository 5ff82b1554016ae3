package dev.weft.device.memory;

import dev.weft.api.v1.Access;
import dev.weft.kit.error.ApiException;
import java.util.List;

/** Access flags as a bit mask, with libibverbs' values. */
public final class Rights {
  /** Local reading needs no flag. */
  public static final int LOCAL_READ = 0;

  public static final int LOCAL_WRITE = Access.Flag.LOCAL_WRITE_VALUE;
  public static final int REMOTE_WRITE = Access.Flag.REMOTE_WRITE_VALUE;
  public static final int REMOTE_READ = Access.Flag.REMOTE_READ_VALUE;
  public static final int REMOTE_ATOMIC = Access.Flag.REMOTE_ATOMIC_VALUE;

  private static final List<Access.Flag> ALL =
      List.of(
          Access.Flag.LOCAL_WRITE,
          Access.Flag.REMOTE_WRITE,
          Access.Flag.REMOTE_READ,
          Access.Flag.REMOTE_ATOMIC);

  private Rights() {}

  public static int of(List<Access.Flag> flags) {
    int mask = 0;
    for (Access.Flag flag : flags) {
      if (!ALL.contains(flag)) {
        throw ApiException.invalidArgument(
                "INVALID_ACCESS", "access has an unknown flag. Choose from " + ALL + ".")
            .withErrno("EINVAL");
      }
      mask |= flag.getNumber();
    }
    return mask;
  }

  /** Like {@link #of}, for a region, which peers may change only if its own adapter may. */
  public static int ofRegion(List<Access.Flag> flags) {
    int mask = of(flags);
    if ((mask & (REMOTE_WRITE | REMOTE_ATOMIC)) != 0 && (mask & LOCAL_WRITE) == 0) {
      throw ApiException.invalidArgument(
              "INVALID_ACCESS",
              "REMOTE_WRITE and REMOTE_ATOMIC need LOCAL_WRITE. Add it to access.")
          .withErrno("EINVAL");
    }
    return mask;
  }

  public static List<Access.Flag> flags(int mask) {
    return ALL.stream().filter(flag -> (mask & flag.getNumber()) != 0).toList();
  }
}
