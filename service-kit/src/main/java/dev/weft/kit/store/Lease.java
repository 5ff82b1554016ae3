package dev.weft.kit.store;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.weft.kit.error.Waits;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The right to be a schema's only writer, for one term. Expiry alone ends no term: only a successor
 * does, so a lone holder outlasts any pause or outage. Safety rests on {@link Database#begin}, and
 * the times here decide only how soon a standby steps in.
 */
public final class Lease implements AutoCloseable {
  /** How often a standby should call {@link #tryTake}. */
  public static final Duration POLL_INTERVAL = Duration.ofMillis(100);

  private static final Logger LOG = LoggerFactory.getLogger(Lease.class);
  private static final Duration LENGTH = Duration.ofSeconds(3);
  private static final Duration RENEW_INTERVAL = Duration.ofMillis(500);
  private static final Duration ANSWER_LIMIT = Duration.ofSeconds(5);
  private static final Duration CALLER_SILENCE = Duration.ofSeconds(3);
  private static final String INTERVAL = "interval '" + LENGTH + "'";
  // Counted in polls, not time: after a machine's sleep, the holder gets as long to wake up.
  private static final int EXPIRED_POLLS = 10;
  // Longer than CALLER_SILENCE, so that callers who all leave at once cause no takeover.
  private static final int UNREACHED_POLLS = 50;
  private static final long POLLS_PER_LENGTH = LENGTH.dividedBy(POLL_INTERVAL);

  private final Database database;
  private final String schema;
  private final CompletableFuture<Void> lost = new CompletableFuture<>();
  private final CompletableFuture<Void> closed = new CompletableFuture<>();
  private volatile @Nullable Connection session;
  private volatile long term;
  private volatile boolean contending;
  private volatile boolean renewing;
  private volatile String obstacle = "it has not asked for the lease yet";
  private volatile long renewedNanos;
  private volatile long calledNanos = System.nanoTime() - CALLER_SILENCE.toNanos();
  private int expiredPolls;
  private int unreachedPolls;
  private long polledTerm;
  private long pollsToSitOut;

  public Lease(Database database, String schema) {
    this.database = database;
    this.schema = schema;
  }

  /** The term that was taken, or 0. */
  public long term() {
    return term;
  }

  /** Says whether the lease was asked for and is another's. */
  public boolean isDenied() {
    return contending && (term == 0 || lost.isDone());
  }

  /** Says whether PostgreSQL has vouched for the term so lately that it cannot have expired. */
  public boolean isConfirmed() {
    return renewing && !lost.isDone() && System.nanoTime() - renewedNanos < LENGTH.toNanos();
  }

  /** Why the last try failed, as a clause. */
  public String obstacle() {
    return obstacle;
  }

  /** Completes once another instance is known to have taken the lease. */
  public CompletionStage<Void> lost() {
    return lost;
  }

  /**
   * Takes the lease if its holder has gone, has let it expire, or has no callers while this
   * instance has some. One thread may call this.
   */
  public boolean tryTake() {
    boolean taken = tryTake(true);
    if (taken) {
      LaterVersions.refuse(database); // One may have migrated it while this one stood by.
    }
    return taken;
  }

  /**
   * Takes the lease unless its holder still runs, giving PostgreSQL a moment to notice that the
   * last one was killed.
   */
  public void takeOrFail() {
    for (long polls = 0; term == 0 && !tryTake(false); polls++) {
      if (polls == POLLS_PER_LENGTH) {
        throw new IllegalStateException(
            session == null
                ? obstacle
                : "another %s service uses this database: %s. Stop it, or use another database"
                    .formatted(schema, obstacle));
      }
      Uninterruptibles.sleepUninterruptibly(POLL_INTERVAL);
    }
  }

  /**
   * Notes that a caller reaches this instance. Its word that a newer term has begun counts only
   * while PostgreSQL cannot say.
   */
  public void hearOf(long newest) {
    calledNanos = System.nanoTime();
    if (term != 0 && newest > term && !renewing) {
      lost.complete(null);
    }
  }

  /** Ends the session, which lets a standby take over at once. */
  @Override
  public void close() {
    closed.complete(null);
    Database.abort(session);
  }

  private boolean tryTake(boolean mayDepose) {
    contending = true;
    renewedNanos = System.nanoTime();
    try {
      term = contend(mayDepose);
    } catch (SQLException e) {
      obstacle = "PostgreSQL did not answer: " + e.getMessage();
      disconnect();
      // The holder may have lost its session in the same way, and be on its way back.
      pollsToSitOut = mayDepose ? POLLS_PER_LENGTH : 0;
    }
    if (term == 0) {
      return false;
    }
    database.fence(term);
    renewing = true;
    Thread.ofPlatform().name("lease").daemon().start(this::keep);
    return true;
  }

  private long contend(boolean mayDepose) throws SQLException {
    Connection connection = connected();
    long old;
    try (var statement =
            connection.prepareStatement(
                "select term, holder, expire_time < now(), called from lease");
        ResultSet row = statement.executeQuery()) {
      row.next();
      old = row.getLong(1);
      obstacle = row.getString(2) + " holds the lease";
      expiredPolls = row.getBoolean(3) ? expiredPolls + 1 : 0;
      boolean uncalled = old == polledTerm && !row.getBoolean(4);
      unreachedPolls = uncalled && isCalled() ? unreachedPolls + 1 : 0;
      polledTerm = old;
    }
    if (pollsToSitOut > 0) {
      pollsToSitOut--;
      return 0;
    }
    boolean unreached = mayDepose && unreachedPolls > UNREACHED_POLLS;
    if (unreached) {
      // If the holder renews in between, the next poll tries again.
      try (var statement = connection.createStatement()) {
        statement.execute(
            "update lease set expire_time = '-infinity' where not called and term = " + old);
      }
    }
    try (PreparedStatement statement =
        connection.prepareStatement("select take_lease(?, ?, ?, " + INTERVAL + ")")) {
      statement.setLong(1, old);
      statement.setBoolean(2, unreached || (mayDepose && expiredPolls > EXPIRED_POLLS));
      statement.setLong(3, ProcessHandle.current().pid());
      try (ResultSet row = statement.executeQuery()) {
        row.next();
        return row.getLong(1);
      }
    }
  }

  private void keep() {
    var over = CompletableFuture.anyOf(closed, lost);
    while (!Waits.within(over, renewing ? RENEW_INTERVAL : POLL_INTERVAL)) {
      try {
        long askedNanos = System.nanoTime();
        if (renew()) {
          renewedNanos = askedNanos;
        } else {
          lost.complete(null);
        }
        renewing = true;
      } catch (SQLException e) {
        LOG.debug("The lease on schema {} was not renewed", schema, e);
        renewing = false;
        disconnect();
      }
    }
    disconnect();
  }

  private boolean renew() throws SQLException {
    boolean fresh = session == null;
    try (var statement = connected().createStatement()) {
      if (fresh) {
        statement.execute("select pg_advisory_lock_shared(term_lock(" + term + "))");
      }
      // A renewal need not outlive a crash, so it waits for no disk.
      return statement.executeUpdate(
              ("update lease set expire_time = clock_timestamp() + %s, called = %s where term = %s"
                      + " and set_config('synchronous_commit', 'off', true) is not null")
                  .formatted(INTERVAL, isCalled(), term))
          == 1;
    }
  }

  private boolean isCalled() {
    return System.nanoTime() - calledNanos < CALLER_SILENCE.toNanos();
  }

  private Connection connected() throws SQLException {
    Connection connection = session;
    if (connection == null) {
      connection = database.connect(ANSWER_LIMIT);
      session = connection;
      try (var statement = connection.createStatement()) {
        statement.execute(
            "set lock_timeout = '2s'; set default_transaction_isolation = 'read committed'");
      }
    }
    return connection;
  }

  private void disconnect() {
    Database.discard(session);
    session = null;
  }
}
