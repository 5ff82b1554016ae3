package dev.weft.cli.shell;

import com.google.common.base.Throwables;
import dev.weft.cli.client.Unreachable;
import dev.weft.kit.error.ApiException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;

/** The exit codes, and the code and words for each failure. */
public final class Exit {
  public static final int OK = 0;
  public static final int FAILED = 1;
  public static final int USAGE = 2;
  public static final int NEGATIVE = 3;
  public static final int NOT_FOUND = 4;
  public static final int UNREACHABLE = 5;

  /** What a shell shows for a program that SIGPIPE ended. */
  public static final int CLOSED_PIPE = 141;

  private Exit() {}

  /** Tells the user what failed, and returns the exit code. */
  public static int report(Exception failure, Terminal terminal) {
    if (failure instanceof Terminal.ClosedPipe) {
      return CLOSED_PIPE;
    }
    terminal.note("weft: " + describe(failure));
    return codeOf(failure);
  }

  public static int codeOf(Exception failure) {
    if (failure instanceof ApiException refusal) {
      return switch (refusal.code()) {
        case NOT_FOUND -> NOT_FOUND;
        case UNAVAILABLE -> UNREACHABLE;
        default -> FAILED;
      };
    }
    return failure instanceof Unreachable ? UNREACHABLE : FAILED;
  }

  private static String describe(Exception failure) {
    Throwable shown =
        Throwables.getCausalChain(failure).stream()
            .filter(cause -> cause.getCause() == null || !isWrapper(cause))
            .findFirst()
            .orElse(failure);
    return switch (shown) {
      case NoSuchFileException missing -> missing.getFile() + ": no such file or folder";
      case AccessDeniedException denied -> denied.getFile() + ": permission denied";
      case FileSystemException other when other.getReason() == null -> other.toString();
      default -> shown.getMessage() == null ? shown.toString() : shown.getMessage();
    };
  }

  private static boolean isWrapper(Throwable failure) {
    return String.valueOf(failure.getCause()).equals(failure.getMessage());
  }
}
