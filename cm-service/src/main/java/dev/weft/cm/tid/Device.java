package dev.weft.cm.tid;

import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.internal.v1.HostMessage;
import dev.weft.api.internal.v1.PassAcceptRpl;
import dev.weft.api.internal.v1.QpRpl;
import dev.weft.api.internal.v1.Signal;
import dev.weft.api.v1.Limits;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An adapter that can be reached, with the tables that say who owns each of its ids. */
public final class Device {
  /** The body of a message that has only a header. */
  public static final Signal SIGNAL = Signal.getDefaultInstance();

  private static final int FIRST_ATID = 0x10000;

  final Map<String, Owner> qpOwners = new HashMap<>();
  final Map<Long, Consumer<QpRpl>> awaited = new HashMap<>();
  final Set<Integer> orphans = new HashSet<>();
  @Nullable Owner qp1Owner;

  private final Link link;
  private final HardwareTable tids;
  private final StackTable stids;
  private final StackTable atids;
  private AdapterEntry adapter;
  private Driver driver = Driver.NONE;
  private long lastCookie;

  /**
   * Builds empty tables.
   *
   * @param seed a random number, so that a late reply to an earlier stream's request matches none
   */
  public Device(AdapterEntry adapter, Link link, long seed) {
    this.adapter = adapter;
    this.link = link;
    lastCookie = seed >>> 2;
    tids = new HardwareTable(limits().getMaxTid());
    stids = new StackTable(limits().getMaxTid(), limits().getMaxStid());
    atids = new StackTable(FIRST_ATID, limits().getMaxAtid());
  }

  public AdapterEntry adapter() {
    return adapter;
  }

  /** Takes the directory's latest word, in which LIDs may have moved. */
  public void update(AdapterEntry adapter) {
    this.adapter = adapter;
  }

  public Limits limits() {
    return adapter.getModel().getLimits();
  }

  public Driver driver() {
    return driver;
  }

  public void setDriver(Driver driver) {
    this.driver = driver;
  }

  public Link link() {
    return link;
  }

  public HardwareTable tids() {
    return tids;
  }

  public StackTable stids() {
    return stids;
  }

  public StackTable atids() {
    return atids;
  }

  public void send(int tid, HostMessage.Builder message) {
    driver.sending(message.setAdapterUid(adapter.getUid()).setTid(tid));
    link.outbox().accept(message.build());
  }

  /** Lets the adapter reuse a TID. It resets a stream that is still open. */
  public void releaseTid(int tid) {
    send(tid, HostMessage.newBuilder().setTidRelease(SIGNAL));
  }

  /** Releases a TID from an earlier stream, whose ACT_ESTABLISH may still be on its way. */
  public void releaseOrphan(int tid) {
    orphans.add(tid);
    releaseTid(tid);
  }

  /** Turns down the TID of a PASS_ACCEPT_REQ, which frees it. */
  public void refuseTid(int tid) {
    send(
        tid, HostMessage.newBuilder().setPassAcceptRpl(PassAcceptRpl.newBuilder().setReject(true)));
  }

  /** Returns the cookie for a QP message, whose reply will go to the given action. */
  public long expect(Consumer<QpRpl> onReply) {
    awaited.put(++lastCookie, onReply);
    return lastCookie;
  }

  /** Routes the events of a connection's QP. */
  public void ownQp(String connection, Owner owner) {
    qpOwners.put(connection, owner);
  }

  public void disownQp(String connection) {
    qpOwners.remove(connection);
  }

  /** Routes the datagrams that belong to no TID. */
  public void ownQp1(Owner owner) {
    qp1Owner = owner;
  }

  /** Returns the contexts of one type that a client has in any table. */
  public <C> List<C> contexts(Client client, Class<C> type) {
    return Stream.of(stids.owners(), atids.owners(), tids.owners(), qpOwners.values())
        .flatMap(Collection::stream)
        .filter(owner -> owner.client().equals(client) && type.isInstance(owner.context()))
        .map(owner -> type.cast(owner.context()))
        .distinct()
        .toList();
  }
}
