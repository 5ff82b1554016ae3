package dev.weft.device.path;

import dev.weft.api.internal.v1.GetPathRequest;
import dev.weft.api.internal.v1.Path;
import dev.weft.api.v1.Route.Result;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The way from one adapter's port to one address, whichever path that now takes. */
public final class Route {
  final Routes owner;
  final GetPathRequest request;
  private final List<Runnable> waiting = new ArrayList<>(0);
  private PathFinder.@Nullable Found found;

  Route(Routes owner, GetPathRequest request) {
    this.owner = owner;
    this.request = request;
  }

  /** Runs an action on the loop once the path is known and current, which may be at once. */
  public void whenCurrent(Runnable action) {
    if (isCurrent()) {
      action.run();
      return;
    }
    waiting.add(action);
    if (waiting.size() == 1) {
      owner.find(request, this::take);
    }
  }

  /** The latest path. There is one whenever a sender has its turn. */
  public Path path() {
    return found().path();
  }

  /** Says whether the latest path ends at an adapter. */
  public boolean reachesAdapter() {
    return path().getResult() == Result.DELIVERED && path().getPeerAdapterUid() != 0;
  }

  boolean isCurrent() {
    return found != null && owner.finder.holds(found);
  }

  PathFinder.Found found() {
    return Objects.requireNonNull(found);
  }

  private void take(PathFinder.Found answer) {
    found = answer;
    List<Runnable> actions = List.copyOf(waiting);
    waiting.clear();
    actions.forEach(this::whenCurrent);
  }
}
