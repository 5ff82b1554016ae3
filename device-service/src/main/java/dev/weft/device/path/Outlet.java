package dev.weft.device.path;

import dev.weft.device.carrier.Burst;
import java.util.function.Consumer;

/** A sender's place in its loop's round of turns. Packets are built only when the turn comes. */
public final class Outlet {
  /** Something that has packets to send. */
  @FunctionalInterface
  public interface Source {
    /** Adds packets to a burst that has room for at least one. Says whether more are ready. */
    boolean transmit(Burst out);
  }

  /** The two lanes take turns, so that an ACK never waits behind every QP's requests. */
  public enum Lane {
    REQUESTS,
    RESPONSES
  }

  final Route route;
  final Lane lane;
  final Source source;
  boolean queued;

  public Outlet(Route route, Lane lane, Source source) {
    this.route = route;
    this.lane = lane;
    this.source = source;
  }

  /** Sends one packet that belongs to no sender of its own. */
  public static void sendOne(Route route, Consumer<Burst> build) {
    Source once =
        out -> {
          build.accept(out);
          return false;
        };
    new Outlet(route, Lane.RESPONSES, once).wake();
  }

  public Route route() {
    return route;
  }

  /** Says whether it has asked for a turn, and not had it yet. */
  public boolean isWaiting() {
    return queued;
  }

  /** Asks for a turn. */
  public void wake() {
    if (!queued) {
      queued = true;
      route.owner.transmitter.enqueue(this);
    }
  }
}
